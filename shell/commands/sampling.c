/* ProfRep, which every build has, and the group of the sampling commands. */
#include "shell/commands/sampling.h"

#include "profiler/profile/recording.h"

#include "shell/table.h"

enum {
    REPORT_FILTER,
    REPORT_LEAVE,
    REPORT_GROUP,
    REPORT_OF
};
static const struct prof_parameter report_parameters[] = {
    [REPORT_FILTER] = PROF_PARAMETER(NUMBER, "filter_count", "The fewest hits that a row needs",
                                     .alias = "filter", .max = UINT32_MAX, .preset = 1),
    [REPORT_LEAVE] = PROF_PARAMETER(SWITCH, "leave_it", "Go on sampling", .alias = "leave"),
    [REPORT_GROUP] = PROF_PARAMETER(SWITCH, "group", "Put each function's rows above its subtotal")
        PROF_AND_OF_PARAMETER,
};

static enum prof_status run_report(const struct prof_arguments *arguments)
{
    struct prof_address_options options = {
        .least_hits = prof_argument_number(arguments, REPORT_FILTER),
        .group = prof_argument_number(arguments, REPORT_GROUP),
    };
#if PROF_WITH_WEIGHTS
    const struct prof_filter filter = {.cpu = PROF_ALL_CPUS,
                                       .of = prof_argument_of(arguments, REPORT_OF),
                                       .by_symbol = true,
                                       .command = "ProfRep"};
#else
    static const struct prof_filter filter = {.cpu = PROF_ALL_CPUS, .by_symbol = true};
#endif
    struct prof_report report;
    enum prof_status status = prof_report_begin(&report);
    if (status != PROF_OK)
        return status;
    if (!report.profile->is_running && !prof_recording_of(report.profile))
        prof_put(report.out, "Profiler Not Active\n");
    if (!prof_argument_number(arguments, REPORT_LEAVE))
        prof_report_stop();
    status = prof_run_view(&report, &filter, prof_view_addresses, &options);
    if (status == PROF_ERROR_NO_SAMPLES)
        prof_put(report.out, PROF_NO_SAMPLES_MESSAGE);
    prof_report_end();
    return status;
}

static const struct prof_command report_command =
    PROF_COMMAND("ProfRep", "Stops, and shows time by function and offset",
                 "ProfRep filter=10 group=ON", run_report, PROF_PARAMETERS(report_parameters));

static const struct prof_command *const sampling_command_list[] = {
#if !PROF_REPORTS_ONLY
    &prof_start_command,
#endif
    &report_command,
#if !PROF_REPORTS_ONLY
    &prof_stop_command,
#endif
#if PROF_WITH_VIEWS
    &prof_status_command,
#if !PROF_REPORTS_ONLY
    &prof_profile_command,
#endif
    &prof_functions_command,
    &prof_tasks_command,
#if PROF_WITH_WAITS
    &prof_waits_command,
#endif
#endif
#if PROF_WITH_RECORDINGS
    &prof_counts_command,
#endif
    NULL};

const struct prof_command_group prof_sampling_commands = {"Sampling", sampling_command_list};
