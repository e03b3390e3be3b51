/* ProfStatus, Profile, ProfFuncs and ProfTasks. */
#include "profiler/core/print.h"
#include "profiler/report/report.h"
#include "shell/commands/sampling.h"

#define PROF_DEFAULT_TOP 20

static enum prof_status run_status(const struct prof_arguments *arguments)
{
    (void)arguments;
    return prof_report_status();
}

const struct prof_command prof_status_command = {
    .name = "ProfStatus",
    .summary = "Shows the state, the array's use and any fault of the port",
    .example = "ProfStatus",
    .run = run_status};

enum {
    PROFILE_RATE,
    PROFILE_DEPTH,
    PROFILE_COMMAND
};
static const struct prof_parameter profile_parameters[] = {
    [PROFILE_RATE] = PROF_RATE_PARAMETER(true),
    [PROFILE_DEPTH] = {.name = "depth",
                       .kind = PROF_PARAMETER_NUMBER,
                       .max = PROF_MAX_DEPTH,
                       .no_preset = true,
                       .named_only = true,
                       .help = "Callers to keep; 63 unless memory is short"},
    [PROFILE_COMMAND] = {.name = "command",
                         .kind = PROF_PARAMETER_COMMAND,
                         .required = true,
                         .help = "What to profile"},
};

static enum prof_status run_profile(const struct prof_arguments *arguments)
{
    static const struct prof_function_options options = {
        .top = PROF_DEFAULT_TOP, .brief = true, .with_cpu_lines = true};
    uint32_t depth = prof_argument_given(arguments, PROFILE_DEPTH)
                         ? prof_argument_number(arguments, PROFILE_DEPTH)
                         : prof_default_depth();
    enum prof_status status =
        prof_start(depth, PROF_ALL_CPUS, prof_argument_number(arguments, PROFILE_RATE));
    if (status != PROF_OK)
        return status;

    uint64_t own_session = prof_session.number;
    status = prof_run_nested(arguments);
    prof_stop();
    if (prof_session.number != own_session)
        prof_note("a new profile began meanwhile, so this covers only the time since then");
    /* What failed or was interrupted part way still has a profile. */
    enum prof_status shown = prof_report_functions(NULL, &options);
    if (shown == PROF_ERROR_NO_SAMPLES && status == PROF_OK)
        prof_note("it ended before the first tick; give it more work or raise rate");
    return status != PROF_OK ? status : shown;
}

const struct prof_command prof_profile_command = {
    .name = "Profile",
    .summary = "Samples all CPUs while a command runs, then reports",
    .example = "Profile rate=10000 Run zlib",
    .run = run_profile,
    PROF_PARAMETERS(profile_parameters)};

enum {
    FUNCTIONS_TOP,
    FUNCTIONS_SORT,
    FUNCTIONS_FILTER
};
static const char *const function_orders[] = {"self", "total", NULL};
static const struct prof_parameter functions_parameters[] = {
    [FUNCTIONS_TOP] = {.name = "top",
                       .kind = PROF_PARAMETER_NUMBER,
                       .min = 1,
                       .max = UINT32_MAX,
                       .preset = PROF_DEFAULT_TOP,
                       .help = "How many functions to show"},
    [FUNCTIONS_SORT] = {.name = "sort",
                        .kind = PROF_PARAMETER_CHOICE,
                        .choices = function_orders,
                        .help = "The column to sort by"},
    [FUNCTIONS_FILTER] = PROF_FILTER_PARAMETERS,
};

static enum prof_status run_functions(const struct prof_arguments *arguments)
{
    struct prof_filter filter = prof_argument_filter(arguments, FUNCTIONS_FILTER);
    struct prof_function_options options = {
        .top = prof_argument_number(arguments, FUNCTIONS_TOP),
        .by_total = prof_argument_number(arguments, FUNCTIONS_SORT) == 1,
    };
    options.brief = !options.by_total && !prof_argument_given(arguments, FUNCTIONS_TOP);
    return prof_report_functions(&filter, &options);
}

const struct prof_command prof_functions_command = {.name = "ProfFuncs",
                                                    .summary =
                                                        "Shows self and total time by function",
                                                    .example = "ProfFuncs top=10 sort=total",
                                                    .run = run_functions,
                                                    PROF_PARAMETERS(functions_parameters)};

static const struct prof_parameter tasks_parameters[] = {PROF_FILTER_PARAMETERS};

static enum prof_status run_task_shares(const struct prof_arguments *arguments)
{
    struct prof_filter filter = prof_argument_filter(arguments, 0);
    return prof_report_tasks(&filter);
}

const struct prof_command prof_tasks_command = {.name = "ProfTasks",
                                                .summary = "Shows idle against each task",
                                                .example = "ProfTasks cpu=0",
                                                .run = run_task_shares,
                                                PROF_PARAMETERS(tasks_parameters)};
