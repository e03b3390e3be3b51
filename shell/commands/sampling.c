/* Prof, ProfRep and ProfStop: the commands that every build has. */
#include "shell/commands/sampling.h"

#include "profiler/report/report.h"
#include "shell/table.h"

enum {
    START_DEPTH,
    START_CPU,
    START_RATE
};
static const struct prof_parameter start_parameters[] = {
    [START_DEPTH] = {.name = "depth",
                     .kind = PROF_PARAMETER_NUMBER,
                     .max = PROF_MAX_DEPTH,
                     .help = "Callers to keep with each address"},
    [START_CPU] = {.name = "cpu_num",
                   .alias = "cpu",
                   .kind = PROF_PARAMETER_CPU,
                   .help = "The CPU to sample"},
    [START_RATE] = PROF_RATE_PARAMETER(false),
};

static enum prof_status run_start(const struct prof_arguments *arguments)
{
    return prof_start(prof_argument_number(arguments, START_DEPTH),
                      prof_argument_number(arguments, START_CPU),
                      prof_argument_number(arguments, START_RATE));
}

static const struct prof_command start_command = {.name = "Prof",
                                                  .summary = "Clears the samples and starts",
                                                  .example = "Prof depth=15 cpu=all",
                                                  .run = run_start,
                                                  PROF_PARAMETERS(start_parameters)};

enum {
    REPORT_FILTER,
    REPORT_LEAVE,
    REPORT_GROUP
};
static const struct prof_parameter report_parameters[] = {
    [REPORT_FILTER] = {.name = "filter_count",
                       .alias = "filter",
                       .kind = PROF_PARAMETER_NUMBER,
                       .max = UINT32_MAX,
                       .preset = 1,
                       .help = "The fewest hits that a row needs"},
    [REPORT_LEAVE] = {.name = "leave_it",
                      .alias = "leave",
                      .kind = PROF_PARAMETER_SWITCH,
                      .help = "Go on sampling"},
    [REPORT_GROUP] = {.name = "group",
                      .kind = PROF_PARAMETER_SWITCH,
                      .help = "Put each function's rows above its subtotal"},
};

static enum prof_status run_report(const struct prof_arguments *arguments)
{
    struct prof_address_options options = {
        .least_hits = prof_argument_number(arguments, REPORT_FILTER),
        .leave_running = prof_argument_number(arguments, REPORT_LEAVE),
        .group = prof_argument_number(arguments, REPORT_GROUP),
    };
    return prof_report_addresses(&options);
}

static const struct prof_command report_command = {
    .name = "ProfRep",
    .summary = "Stops, and shows time by function and offset",
    .example = "ProfRep filter=10 group=ON",
    .run = run_report,
    PROF_PARAMETERS(report_parameters)};

static enum prof_status run_stop(const struct prof_arguments *arguments)
{
    (void)arguments;
    return prof_stop();
}

static const struct prof_command stop_command = {.name = "ProfStop",
                                                 .summary = "Stops, and keeps the samples",
                                                 .example = "ProfStop",
                                                 .run = run_stop};

static const struct prof_command *const sampling_command_list[] = {&start_command,
                                                                   &report_command,
                                                                   &stop_command,
#if PROF_WITH_VIEWS
                                                                   &prof_status_command,
                                                                   &prof_profile_command,
                                                                   &prof_functions_command,
                                                                   &prof_tasks_command,
#endif
                                                                   NULL};

const struct prof_command_group prof_sampling_commands = {"Sampling", sampling_command_list};
