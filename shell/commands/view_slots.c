/* ProfSlots, ProfZoomIn, ProfZoomOut and ProfWho. */
#include "shell/commands/views.h"

enum {
    SLOTS_THRESHOLD,
    SLOTS_MODULE,
    SLOTS_FILTER
};
static const struct prof_parameter slots_parameters[] = {
    [SLOTS_THRESHOLD] = {.name = "threshold",
                         .kind = PROF_PARAMETER_NUMBER,
                         .max = UINT32_MAX,
                         .preset = PROF_DEFAULT_SLOT_THRESHOLD,
                         .help = "The fewest hits that a row needs"},
    [SLOTS_MODULE] = {.name = "module",
                      .kind = PROF_PARAMETER_TEXT,
                      .help = "Whose code, unzoomed; the hottest if left out"},
    [SLOTS_FILTER] = PROF_FILTER_PARAMETERS,
};

static enum prof_status run_slots(const struct prof_arguments *arguments)
{
    struct prof_slots_options options = {
        .action = PROF_SLOTS_SHOW,
        .threshold = prof_argument_number(arguments, SLOTS_THRESHOLD),
        .module = prof_argument_text(arguments, SLOTS_MODULE),
    };
    return prof_run_view(arguments, SLOTS_FILTER, prof_view_slots, &options);
}

const struct prof_command prof_slots_command = {.name = "ProfSlots",
                                                .summary = "Shows the hits in 128 slots of code",
                                                .example = "ProfSlots threshold=1 module=kernel",
                                                .run = run_slots,
                                                PROF_PARAMETERS(slots_parameters)};

enum {
    ONE_SLOT,
    ONE_SLOT_FILTER
};
static const struct prof_parameter one_slot_parameters[] = {
    [ONE_SLOT] = {.name = "slot",
                  .kind = PROF_PARAMETER_NUMBER,
                  .required = true,
                  .max = PROF_SLOT_COUNT - 1,
                  .help = "Its number in the last table"},
    [ONE_SLOT_FILTER] = PROF_FILTER_PARAMETERS,
};

static enum prof_status act_on_slot(const struct prof_arguments *arguments,
                                    enum prof_slots_action action, prof_view *view)
{
    struct prof_slots_options options = {.action = action,
                                         .slot = prof_argument_number(arguments, ONE_SLOT)};
    return prof_run_view(arguments, ONE_SLOT_FILTER, view, &options);
}

static enum prof_status run_zoom_in(const struct prof_arguments *arguments)
{
    return act_on_slot(arguments, PROF_SLOTS_ZOOM_IN, prof_view_slots);
}

const struct prof_command prof_zoom_in_command = {.name = "ProfZoomIn",
                                                  .summary = "Spreads one slot over all 128",
                                                  .example = "ProfZoomIn 12",
                                                  .run = run_zoom_in,
                                                  PROF_PARAMETERS(one_slot_parameters)};

static enum prof_status run_who(const struct prof_arguments *arguments)
{
    return act_on_slot(arguments, PROF_SLOTS_WHO, prof_view_who);
}

const struct prof_command prof_who_command = {.name = "ProfWho",
                                              .summary = "Lists the functions in one slot",
                                              .example = "ProfWho 12",
                                              .run = run_who,
                                              PROF_PARAMETERS(one_slot_parameters)};

static const struct prof_parameter zoom_out_parameters[] = {PROF_FILTER_PARAMETERS};

static enum prof_status run_zoom_out(const struct prof_arguments *arguments)
{
    static const struct prof_slots_options options = {.action = PROF_SLOTS_ZOOM_OUT};
    return prof_run_view(arguments, 0, prof_view_slots, &options);
}

const struct prof_command prof_zoom_out_command = {.name = "ProfZoomOut",
                                                   .summary = "Goes back to the slots before",
                                                   .example = "ProfZoomOut",
                                                   .run = run_zoom_out,
                                                   PROF_PARAMETERS(zoom_out_parameters)};
