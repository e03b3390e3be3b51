/* Prof, ProfStop and Profile: the commands that record. */
#include "profiler/library/library.h"
#include "shell/commands/sampling.h"

#define PROF_RATE_PARAMETER(is_named_only)                                                         \
    PROF_PARAMETER(NUMBER, "rate", "Ticks a second; 1000 unless the port's is fixed", .min = 50,   \
                   .max = 20000, .no_preset = true, .named_only = (is_named_only))

#define PROF_WITH_PARAMETER                                                                        \
    PROF_PARAMETER(TEXT, "with", "Also waits+ready+locks+alloc, a PROF_SAMPLE's name, or all",     \
                   .names = prof_kind_names, .named_only = true)

enum {
    START_DEPTH,
    START_CPU,
    START_RATE,
    START_WITH
};
static const struct prof_parameter start_parameters[] = {
    [START_DEPTH] =
        PROF_PARAMETER(NUMBER, "depth", "Callers to keep with each address", .max = PROF_MAX_DEPTH),
    [START_CPU] = PROF_PARAMETER(CPU, "cpu_num", "The CPU to sample", .alias = "cpu"),
    [START_RATE] = PROF_RATE_PARAMETER(false),
#if PROF_WITH_WEIGHTS
    [START_WITH] = PROF_WITH_PARAMETER,
#endif
};

static enum prof_status run_start(const struct prof_arguments *arguments)
{
    uint32_t depth = prof_argument_number(arguments, START_DEPTH);
    uint32_t cpu = prof_argument_number(arguments, START_CPU);
    uint32_t rate = prof_argument_number(arguments, START_RATE);
    uint64_t number;
    /* These samples need callers, and follow tasks from one CPU to another. */
    if (PROF_WITH_WEIGHTS && prof_argument_given(arguments, START_WITH))
        return prof_start_with_kinds(
            arguments, START_WITH, prof_argument_given(arguments, START_DEPTH) ? &depth : NULL,
            prof_argument_given(arguments, START_CPU) ? cpu : PROF_ALL_CPUS, rate, &number);
    return prof_start_numbered("Prof", &depth, cpu, rate, NULL, &number);
}

const struct prof_command prof_start_command =
    PROF_COMMAND("Prof", "Clears the samples and starts", "Prof depth=15 cpu=all", run_start,
                 PROF_PARAMETERS(start_parameters));

static enum prof_status run_stop(const struct prof_arguments *arguments)
{
    (void)arguments;
    return prof_stop();
}

const struct prof_command prof_stop_command =
    PROF_COMMAND("ProfStop", "Stops, and keeps the samples", "ProfStop", run_stop);

#if PROF_WITH_VIEWS
enum {
    PROFILE_RATE,
    PROFILE_DEPTH,
    PROFILE_REPORT,
    PROFILE_WITH,
    PROFILE_COMMAND = PROFILE_WITH + PROF_WITH_WEIGHTS
};
static const struct prof_parameter profile_parameters[] = {
    [PROFILE_RATE] = PROF_RATE_PARAMETER(true),
    [PROFILE_DEPTH] = PROF_PARAMETER(NUMBER, "depth", "Callers to keep; 63 unless memory is short",
                                     .max = PROF_MAX_DEPTH, .no_preset = true, .named_only = true),
    [PROFILE_REPORT] = PROF_PARAMETER(SWITCH, "report", "Show the hottest functions afterwards",
                                      .preset = true, .named_only = true),
#if PROF_WITH_WEIGHTS
    [PROFILE_WITH] = PROF_WITH_PARAMETER,
#endif
    [PROFILE_COMMAND] = PROF_PARAMETER(COMMAND, "command", "What to profile", .required = true),
};

static enum prof_status run_profile(const struct prof_arguments *arguments)
{
    static const struct prof_filter everything = {.cpu = PROF_ALL_CPUS};
    static const struct prof_function_options options = PROF_SUMMARY_OPTIONS;
    uint32_t depth = prof_argument_number(arguments, PROFILE_DEPTH);
    const uint32_t *given = prof_argument_given(arguments, PROFILE_DEPTH) ? &depth : NULL;
    uint32_t rate = prof_argument_number(arguments, PROFILE_RATE);
    uint64_t number = 0;
    enum prof_status status =
        PROF_WITH_WEIGHTS && prof_argument_given(arguments, PROFILE_WITH)
            ? prof_start_with_kinds(arguments, PROFILE_WITH, given, PROF_ALL_CPUS, rate, &number)
            : prof_start_numbered("Profile", given, PROF_ALL_CPUS, rate, NULL, &number);
    if (status != PROF_OK)
        return status;

    status = prof_run_nested(arguments);
    if (!prof_stop_numbered(number) && prof_stop() == PROF_OK)
        prof_note("a new profile began meanwhile, so this covers only the time since then");
    if (!prof_argument_number(arguments, PROFILE_REPORT))
        return status;
    /* What failed or was interrupted part way still has a profile. */
    enum prof_status shown = prof_show(&everything, prof_view_functions, &options);
    if (shown == PROF_ERROR_NO_SAMPLES && status == PROF_OK)
        prof_note(PROF_TOO_SHORT_NOTE);
    return status != PROF_OK ? status : shown;
}

const struct prof_command prof_profile_command =
    PROF_COMMAND("Profile", "Samples all CPUs while a command runs, then reports",
                 "Profile rate=10000 Run zlib", run_profile, PROF_PARAMETERS(profile_parameters));
#endif
