/* The views of stacks and lines, and the group of all views. */
#include "shell/commands/views.h"

#include "profiler/core/print.h"
#include "shell/table.h"

#define PROF_DEFAULT_ROWS 20
#define PROF_DECODED_NAME_SIZE 128

#define PROF_FUNCTION_PARAMETER(is_required, what)                                                 \
    {                                                                                              \
        .name = "function", .kind = PROF_PARAMETER_TEXT, .required = (is_required),                \
        .names = prof_function_names, .help = (what)                                               \
    }

#define PROF_ROWS_PARAMETER                                                                        \
    {                                                                                              \
        .name = "top", .kind = PROF_PARAMETER_NUMBER, .min = 1, .max = UINT32_MAX,                 \
        .preset = PROF_DEFAULT_ROWS, .named_only = true, .help = "How many rows to show"           \
    }

enum {
    TREE_LEAST,
    TREE_INVERT,
    TREE_FILTER
};
static const struct prof_parameter tree_parameters[] = {
    [TREE_LEAST] = {.name = "min",
                    .kind = PROF_PARAMETER_NUMBER,
                    .decimals = 2,
                    .max = 10000,
                    .preset = 100,
                    .help = "The percent that a row needs"},
    [TREE_INVERT] = {.name = "invert",
                     .kind = PROF_PARAMETER_SWITCH,
                     .help = "Start from the hot functions, with their callers below"},
    [TREE_FILTER] = PROF_FILTER_PARAMETERS,
};

static enum prof_status run_tree(const struct prof_arguments *arguments)
{
    struct prof_tree_view_options options = {
        .least = prof_argument_number(arguments, TREE_LEAST),
        .inverted = prof_argument_number(arguments, TREE_INVERT),
    };
    return prof_run_view(arguments, TREE_FILTER, prof_view_tree, &options);
}

static const struct prof_command tree_command = {.name = "ProfTree",
                                                 .summary = "Shows the call tree",
                                                 .example = "ProfTree min=0.5 invert=ON",
                                                 .run = run_tree,
                                                 PROF_PARAMETERS(tree_parameters)};

/* ProfFlame ends before the last. */
enum {
    FOCUS_FUNCTION,
    FOCUS_FILTER,
    FOCUS_ROWS = FOCUS_FILTER + 2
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
    return prof_run_view(arguments, FOCUS_FILTER, view, &options);
}

static const struct prof_parameter callers_parameters[] = {
    [FOCUS_FUNCTION] = PROF_FUNCTION_PARAMETER(true, "Its name, or module:name"),
    [FOCUS_FILTER] = PROF_FILTER_PARAMETERS,
    [FOCUS_ROWS] = PROF_ROWS_PARAMETER,
};

static enum prof_status run_callers(const struct prof_arguments *arguments)
{
    return run_focused_view(arguments, prof_view_callers);
}

static const struct prof_command callers_command = {.name = "ProfCallers",
                                                    .summary =
                                                        "Shows a function's callers and callees",
                                                    .example = "ProfCallers deflate_slow",
                                                    .run = run_callers,
                                                    PROF_PARAMETERS(callers_parameters)};

static const struct prof_parameter lines_parameters[] = {
    [FOCUS_FUNCTION] = PROF_FUNCTION_PARAMETER(false, "Only this function's lines"),
    [FOCUS_FILTER] = PROF_FILTER_PARAMETERS,
    [FOCUS_ROWS] = PROF_ROWS_PARAMETER,
};

static enum prof_status run_lines(const struct prof_arguments *arguments)
{
    return run_focused_view(arguments, prof_view_lines);
}

static const struct prof_command lines_command = {.name = "ProfLines",
                                                  .summary = "Shows time by source line",
                                                  .example = "ProfLines make_text",
                                                  .run = run_lines,
                                                  PROF_PARAMETERS(lines_parameters)};

static const struct prof_parameter flame_parameters[] = {
    [FOCUS_FUNCTION] = PROF_FUNCTION_PARAMETER(false, "The function to zoom to"),
    [FOCUS_FILTER] = PROF_FILTER_PARAMETERS,
};

static enum prof_status run_flame(const struct prof_arguments *arguments)
{
    return run_focused_view(arguments, prof_view_flame);
}

static const struct prof_command flame_command = {.name = "ProfFlame",
                                                  .summary = "Draws a flame graph",
                                                  .example = "ProfFlame deflate",
                                                  .run = run_flame,
                                                  PROF_PARAMETERS(flame_parameters)};

enum {
    TOP_FILTER,
    TOP_COMMAND = TOP_FILTER + 2
};
static const struct prof_parameter top_parameters[] = {
    [TOP_FILTER] = PROF_FILTER_PARAMETERS,
    [TOP_COMMAND] = {.name = "command",
                     .kind = PROF_PARAMETER_COMMAND,
                     .help = "What to run meanwhile; a key ends it too"},
};

static enum prof_status run_command_of_top(const struct prof_top_command *command)
{
    return prof_run_nested(command->argument);
}

static enum prof_status run_top(const struct prof_arguments *arguments)
{
    struct prof_filter filter = prof_argument_filter(arguments, TOP_FILTER);
    struct prof_top_command command = {run_command_of_top, arguments};
    return prof_show_top(&filter, prof_argument_given(arguments, TOP_COMMAND) ? &command : NULL);
}

static const struct prof_command top_command = {
    .name = "ProfTop",
    .summary = "Shows CPU load and hot functions live, until a key",
    .example = "ProfTop Busy 3000 40",
    .run = run_top,
    PROF_PARAMETERS(top_parameters)};

static const struct prof_parameter keep_parameters[] = {PROF_FILTER_PARAMETERS};

static enum prof_status run_keep(const struct prof_arguments *arguments)
{
    enum prof_status status = prof_run_view(arguments, 0, prof_view_keep, NULL);
    /* A script must not go on to compare with an older baseline. */
    if (status == PROF_ERROR_NO_SAMPLES)
        return prof_fail(PROF_ERROR_FAILED,
                         "ProfKeep: there are no samples; take some with Profile or Prof");
    return status;
}

static const struct prof_command keep_command = {.name = "ProfKeep",
                                                 .summary = "Keeps this profile as the baseline",
                                                 .example = "ProfKeep",
                                                 .run = run_keep,
                                                 PROF_PARAMETERS(keep_parameters)};

enum {
    DIFF_ROWS,
    DIFF_FILTER
};
static const struct prof_parameter diff_parameters[] = {
    [DIFF_ROWS] = {.name = "top",
                   .kind = PROF_PARAMETER_NUMBER,
                   .max = UINT32_MAX,
                   .preset = 10,
                   .help = "How many rows to show beside the marked ones"},
    [DIFF_FILTER] = PROF_FILTER_PARAMETERS,
};

static enum prof_status run_diff(const struct prof_arguments *arguments)
{
    uint32_t rows = prof_argument_number(arguments, DIFF_ROWS);
    return prof_run_view(arguments, DIFF_FILTER, prof_view_diff, &rows);
}

static const struct prof_command diff_command = {.name = "ProfDiff",
                                                 .summary =
                                                     "Shows what has changed since the baseline",
                                                 .example = "ProfDiff",
                                                 .run = run_diff,
                                                 PROF_PARAMETERS(diff_parameters)};

static const struct prof_command *const view_command_list[] = {
    &tree_command,         &callers_command,       &lines_command,    &flame_command,
    &top_command,          &keep_command,          &diff_command,     &prof_slots_command,
    &prof_zoom_in_command, &prof_zoom_out_command, &prof_who_command, NULL};

const struct prof_command_group prof_view_commands = {"Views", view_command_list};
