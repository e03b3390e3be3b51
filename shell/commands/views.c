/* The commands that Help lists as Views. */
#include "profiler/base/port.h"
#include "shell/commands/sampling.h"
#include "shell/table.h"

#define PROF_DECODED_NAME_SIZE 128

#define PROF_FUNCTION_PARAMETER(is_required, what)                                                 \
    PROF_PARAMETER(TEXT, "function", what, .required = (is_required), .names = prof_function_names)

#define PROF_ROWS_PARAMETER                                                                        \
    PROF_PARAMETER(NUMBER, "top", "How many rows to show", .min = 1, .max = UINT32_MAX,            \
                   .preset = PROF_DEFAULT_ROWS, .named_only = true)

/* `filter_index` is the place of PROF_FRAME_PARAMETERS among the command's. */
PROF_INLINE enum prof_status show_filtered(const struct prof_arguments *arguments,
                                           uint32_t filter_index, prof_view *view,
                                           const void *options)
{
    struct prof_filter filter = prof_argument_frame_filter(arguments, filter_index);
    return prof_show(&filter, view, options);
}

enum {
    TREE_LEAST,
    TREE_INVERT,
    TREE_FILTER
};
static const struct prof_parameter tree_parameters[] = {
    [TREE_LEAST] = PROF_PARAMETER(NUMBER, "min", "The percent that a row needs", .decimals = 2,
                                  .max = 10000, .preset = 100),
    [TREE_INVERT] =
        PROF_PARAMETER(SWITCH, "invert", "Start from the hot functions, with their callers below"),
    [TREE_FILTER] = PROF_FRAME_PARAMETERS,
};

static enum prof_status run_tree(const struct prof_arguments *arguments)
{
    struct prof_tree_view_options options = {
        .least = prof_argument_number(arguments, TREE_LEAST),
        .inverted = prof_argument_number(arguments, TREE_INVERT),
    };
    return show_filtered(arguments, TREE_FILTER, prof_view_tree, &options);
}

static const struct prof_command tree_command =
    PROF_COMMAND("ProfTree", "Shows the call tree", "ProfTree min=0.5 invert=ON", run_tree,
                 PROF_PARAMETERS(tree_parameters));

/* `top` comes last, since ProfFlame has none. */
enum {
    FOCUS_FUNCTION,
    FOCUS_FILTER,
    FOCUS_ROWS = FOCUS_FILTER + PROF_FRAME_PARAMETER_COUNT
};

static enum prof_status run_focused_view(const struct prof_arguments *arguments, prof_view *view)
{
    /* A name too long to decode is taken as typed, which differs only if it has escapes. */
    char name[PROF_DECODED_NAME_SIZE];
    struct prof_function_view_options options = {prof_argument_text(arguments, FOCUS_FUNCTION), 0};
    if (prof_argument_copy(arguments, FOCUS_FUNCTION, name, sizeof name) < sizeof name)
        options.function = prof_text_of(name);
    if (arguments->command->parameter_count > FOCUS_ROWS)
        options.top = prof_argument_number(arguments, FOCUS_ROWS);
    return show_filtered(arguments, FOCUS_FILTER, view, &options);
}

static const struct prof_parameter callers_parameters[] = {
    [FOCUS_FUNCTION] = PROF_FUNCTION_PARAMETER(true, "Its name, or module:name"),
    [FOCUS_FILTER] = PROF_FRAME_PARAMETERS,
    [FOCUS_ROWS] = PROF_ROWS_PARAMETER,
};

static enum prof_status run_callers(const struct prof_arguments *arguments)
{
    return run_focused_view(arguments, prof_view_callers);
}

static const struct prof_command callers_command =
    PROF_COMMAND("ProfCallers", "Shows a function's callers and callees",
                 "ProfCallers deflate_slow", run_callers, PROF_PARAMETERS(callers_parameters));

static const struct prof_parameter lines_parameters[] = {
    [FOCUS_FUNCTION] = PROF_FUNCTION_PARAMETER(false, "Only this function's lines"),
    [FOCUS_FILTER] = PROF_FRAME_PARAMETERS,
    [FOCUS_ROWS] = PROF_ROWS_PARAMETER,
};

static enum prof_status run_lines(const struct prof_arguments *arguments)
{
    return run_focused_view(arguments, prof_view_lines);
}

static const struct prof_command lines_command =
    PROF_COMMAND("ProfLines", "Shows time by source line", "ProfLines make_text", run_lines,
                 PROF_PARAMETERS(lines_parameters));

static const struct prof_parameter flame_parameters[] = {
    [FOCUS_FUNCTION] = PROF_FUNCTION_PARAMETER(false, "The function to zoom to"),
    [FOCUS_FILTER] = PROF_FRAME_PARAMETERS,
};

static enum prof_status run_flame(const struct prof_arguments *arguments)
{
    return run_focused_view(arguments, prof_view_flame);
}

static const struct prof_command flame_command =
    PROF_COMMAND("ProfFlame", "Draws a flame graph", "ProfFlame deflate", run_flame,
                 PROF_PARAMETERS(flame_parameters));

enum {
    TOP_FILTER,
    TOP_COMMAND = TOP_FILTER + PROF_FRAME_PARAMETER_COUNT
};
static const struct prof_parameter top_parameters[] = {
    [TOP_FILTER] = PROF_FRAME_PARAMETERS,
    [TOP_COMMAND] = PROF_PARAMETER(COMMAND, "command", "What to run meanwhile; a key ends it too"),
};

static enum prof_status run_command_of_top(const struct prof_top_command *command)
{
    return prof_run_nested(command->argument);
}

static enum prof_status run_top(const struct prof_arguments *arguments)
{
    struct prof_filter filter = prof_argument_frame_filter(arguments, TOP_FILTER);
    struct prof_top_command command = {run_command_of_top, arguments};
    return prof_show_top(&filter, prof_argument_given(arguments, TOP_COMMAND) ? &command : NULL);
}

static const struct prof_command top_command = {
    .name = "ProfTop",
    .summary = PROF_REPORTS_ONLY ? "Shows CPU load and hot functions"
                                 : "Shows CPU load and hot functions live, until a key",
    .example = PROF_REPORTS_ONLY ? "ProfTop cpu=0" : "ProfTop Busy 3000 40",
    .run = run_top,
    PROF_PARAMETERS(top_parameters)};

static const struct prof_parameter keep_parameters[] = {PROF_FRAME_PARAMETERS};

static enum prof_status run_keep(const struct prof_arguments *arguments)
{
    struct prof_diff_options options = {.baseline = &prof_view_state.baseline};
    enum prof_status status = show_filtered(arguments, 0, prof_view_keep, &options);
    /* A script must not go on to compare with an older baseline. */
    if (status == PROF_ERROR_NO_SAMPLES)
        return prof_fail(PROF_ERROR_FAILED,
                         "ProfKeep: there are no samples; take some with Profile or Prof");
    return status;
}

static const struct prof_command keep_command =
    PROF_COMMAND("ProfKeep", "Keeps this profile as the baseline", "ProfKeep", run_keep,
                 PROF_PARAMETERS(keep_parameters));

enum {
    DIFF_ROWS,
    DIFF_TIME,
    DIFF_FILTER
};
static const struct prof_parameter diff_parameters[] = {
    [DIFF_ROWS] = PROF_PARAMETER(NUMBER, "top", "How many rows to show beside the marked ones",
                                 .max = UINT32_MAX, .preset = 10),
    [DIFF_TIME] =
        PROF_PARAMETER(CHOICE, "time", "A function's own time, or that with all that it calls",
                       .choices = prof_time_kind_names, .named_only = true),
    [DIFF_FILTER] = PROF_FRAME_PARAMETERS,
};

static enum prof_status run_diff(const struct prof_arguments *arguments)
{
    struct prof_diff_options options = {&prof_view_state.baseline,
                                        prof_argument_number(arguments, DIFF_TIME),
                                        prof_argument_number(arguments, DIFF_ROWS)};
    return show_filtered(arguments, DIFF_FILTER, prof_view_diff, &options);
}

static const struct prof_command diff_command =
    PROF_COMMAND("ProfDiff", "Shows what has changed since the baseline", "ProfDiff", run_diff,
                 PROF_PARAMETERS(diff_parameters));

static PROF_NOINLINE enum prof_status show_slots(const struct prof_arguments *arguments,
                                                 uint32_t filter_index, prof_view *view,
                                                 struct prof_slots_options *options)
{
    struct prof_filter filter = prof_argument_filter(arguments, filter_index);
    filter.by_symbol = true;
    options->zoom = &prof_view_state.zoom;
    return prof_show(&filter, view, options);
}

enum {
    SLOTS_THRESHOLD,
    SLOTS_MODULE,
    SLOTS_FILTER
};
static const struct prof_parameter slots_parameters[] = {
    [SLOTS_THRESHOLD] = PROF_PARAMETER(NUMBER, "threshold", "The fewest hits that a row needs",
                                       .max = UINT32_MAX, .preset = PROF_DEFAULT_SLOT_THRESHOLD),
    [SLOTS_MODULE] =
        PROF_PARAMETER(TEXT, "module", "Whose code, unzoomed; the hottest if left out"),
    [SLOTS_FILTER] = PROF_FILTER_PARAMETERS,
};

static enum prof_status run_slots(const struct prof_arguments *arguments)
{
    struct prof_slots_options options = {
        .action = PROF_SLOTS_SHOW,
        .threshold = prof_argument_number(arguments, SLOTS_THRESHOLD),
        .module = prof_argument_text(arguments, SLOTS_MODULE),
    };
    return show_slots(arguments, SLOTS_FILTER, prof_view_slots, &options);
}

static const struct prof_command slots_command = PROF_COMMAND(
    "ProfSlots", "Shows the hits in 128 slots of code", "ProfSlots threshold=1 module=kernel",
    run_slots, PROF_PARAMETERS(slots_parameters));

enum {
    ONE_SLOT,
    ONE_SLOT_FILTER
};
static const struct prof_parameter one_slot_parameters[] = {
    [ONE_SLOT] = PROF_PARAMETER(NUMBER, "slot", "Its number in the last table", .required = true,
                                .max = PROF_SLOT_COUNT - 1),
    [ONE_SLOT_FILTER] = PROF_FILTER_PARAMETERS,
};

static enum prof_status act_on_slot(const struct prof_arguments *arguments,
                                    enum prof_slots_action action, prof_view *view)
{
    struct prof_slots_options options = {.action = action,
                                         .slot = prof_argument_number(arguments, ONE_SLOT)};
    return show_slots(arguments, ONE_SLOT_FILTER, view, &options);
}

static enum prof_status run_zoom_in(const struct prof_arguments *arguments)
{
    return act_on_slot(arguments, PROF_SLOTS_ZOOM_IN, prof_view_slots);
}

static const struct prof_command zoom_in_command =
    PROF_COMMAND("ProfZoomIn", "Spreads one slot over all 128", "ProfZoomIn 12", run_zoom_in,
                 PROF_PARAMETERS(one_slot_parameters));

static enum prof_status run_who(const struct prof_arguments *arguments)
{
    return act_on_slot(arguments, PROF_SLOTS_WHO, prof_view_who);
}

static const struct prof_command who_command =
    PROF_COMMAND("ProfWho", "Lists the functions in one slot", "ProfWho 12", run_who,
                 PROF_PARAMETERS(one_slot_parameters));

static const struct prof_parameter zoom_out_parameters[] = {PROF_FILTER_PARAMETERS};

static enum prof_status run_zoom_out(const struct prof_arguments *arguments)
{
    struct prof_slots_options options = {.action = PROF_SLOTS_ZOOM_OUT};
    return show_slots(arguments, 0, prof_view_slots, &options);
}

static const struct prof_command zoom_out_command =
    PROF_COMMAND("ProfZoomOut", "Goes back to the slots before", "ProfZoomOut", run_zoom_out,
                 PROF_PARAMETERS(zoom_out_parameters));

static const struct prof_command *const view_command_list[] = {
    &tree_command,    &callers_command,  &lines_command, &flame_command,
    &top_command,     &keep_command,     &diff_command,  &slots_command,
    &zoom_in_command, &zoom_out_command, &who_command,   NULL};

const struct prof_command_group prof_view_commands = {"Views", view_command_list};
