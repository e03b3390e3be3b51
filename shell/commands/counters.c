/* Counters. */
#include "profiler/section/counter/counters.h"
#include "profiler/library/library.h"
#include "profiler/record/session.h"
#include "profiler/view/section/view.h"
#include "shell/table.h"

enum {
    COUNTERS_PRESET,
    COUNTERS_COMMAND
};
static const struct prof_parameter counters_parameters[] = {
    [COUNTERS_PRESET] =
        PROF_PARAMETER(CHOICE, "preset", "The events; left out, they stay as they are",
                       .choices = prof_preset_names, .no_preset = true),
    [COUNTERS_COMMAND] = PROF_PARAMETER(COMMAND, "command", "A command to run and count"),
};

/* Shows the counts since `before`, or else the setting. Not inlined, to save a command's stack. */
static PROF_NOINLINE enum prof_status show_counters(struct prof_text command,
                                                    const struct prof_task_reading *before)
{
    struct prof_event_counts counts;
    const char *why_none = before->generation ? prof_counters_since(before, &counts) : NULL;
    enum prof_status status = prof_pause_sampling(); /* to stay out of an outer profile */
    if (status != PROF_OK)
        return status;
    struct prof_counter_setup setup = {.preset = PROF_PRESET_OFF};
    PROF_IF_COUNTING(prof_counters_describe(&setup));
    if (why_none)
        prof_note("The command has no counts: %s.", why_none);
    else if (before->generation && prof_counting && before->generation == prof_counters.generation)
        prof_put_command_events(&prof_console, &setup, command, &counts);
    else
        prof_put_counter_setup(&prof_console, &setup);
    prof_resume_sampling();
    return PROF_OK;
}

static enum prof_status run_counters(const struct prof_arguments *arguments)
{
    enum prof_status status = PROF_OK;
    if (prof_argument_given(arguments, COUNTERS_PRESET) && (status = prof_lock()) == PROF_OK) {
        status = prof_counters_choose(prof_argument_number(arguments, COUNTERS_PRESET));
        prof_unlock();
    }
    if (status != PROF_OK)
        return status;

    struct prof_task_reading before = {0};
    if (prof_argument_given(arguments, COUNTERS_COMMAND)) {
        prof_counters_read_task(&before);
        status = prof_run_nested(arguments);
    }
    /* What failed or was interrupted part way still has counts; what never began has none. */
    if (status == PROF_ERROR_NOT_FOUND || status == PROF_ERROR_ARGUMENT)
        return status;
    enum prof_status shown =
        show_counters(prof_argument_text(arguments, COUNTERS_COMMAND), &before);
    return shown == PROF_OK ? status : shown;
}

static const struct prof_command counters_command = PROF_COMMAND(
    "Counters", "Counts cache, branch or stall events, by section",
    "Counters dcache Run misses; Sections", run_counters, PROF_PARAMETERS(counters_parameters));

const struct prof_command_group prof_counter_commands = {
    "Event counters", (const struct prof_command *const[]){&counters_command, NULL}};
