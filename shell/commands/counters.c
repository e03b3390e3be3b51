/* Counters. */
#include "profiler/counter/counters.h"

#include "shell/table.h"

enum {
    COUNTERS_PRESET,
    COUNTERS_COMMAND
};
static const struct prof_parameter counters_parameters[] = {
    [COUNTERS_PRESET] = {.name = "preset",
                         .kind = PROF_PARAMETER_CHOICE,
                         .choices = prof_preset_names,
                         .no_preset = true,
                         .help = "The events; left out, they stay as they are"},
    [COUNTERS_COMMAND] = {.name = "command",
                          .kind = PROF_PARAMETER_COMMAND,
                          .help = "A command to run and count"},
};

static enum prof_status count_command(const struct prof_arguments *arguments)
{
    struct prof_task_reading before;
    prof_counters_read_task(&before);
    enum prof_status status = prof_run_nested(arguments);
    /* What failed or was interrupted part way still has counts; what never began has none. */
    if (status == PROF_ERROR_NOT_FOUND || status == PROF_ERROR_ARGUMENT)
        return status;
    if (before.generation)
        prof_counters_print_command(prof_argument_text(arguments, COUNTERS_COMMAND), &before);
    else
        prof_counters_print_setting();
    return status;
}

static enum prof_status run_counters(const struct prof_arguments *arguments)
{
    if (prof_argument_given(arguments, COUNTERS_PRESET)) {
        enum prof_status status =
            prof_counters_choose(prof_argument_number(arguments, COUNTERS_PRESET));
        if (status != PROF_OK)
            return status;
    }
    if (prof_argument_given(arguments, COUNTERS_COMMAND))
        return count_command(arguments);
    prof_counters_print_setting();
    return PROF_OK;
}

static const struct prof_command counters_command = {
    .name = "Counters",
    .summary = "Counts cache, branch or stall events, by section",
    .example = "Counters dcache Run misses; Sections",
    .run = run_counters,
    PROF_PARAMETERS(counters_parameters)};

const struct prof_command_group prof_counter_commands = {
    "Event counters", (const struct prof_command *const[]){&counters_command, NULL}};
