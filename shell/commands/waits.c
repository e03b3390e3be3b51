/* ProfWaits. */
#include "profiler/profile/recording.h"
#include "profiler/profile/weights.h"
#include "shell/commands/sampling.h"

enum {
    WAITS_TOP,
    WAITS_CPU,
    WAITS_TASK
};
static const struct prof_parameter waits_parameters[] = {
    [WAITS_TOP] = PROF_PARAMETER(NUMBER, "top", "How many waits and locks to show", .min = 1,
                                 .max = UINT32_MAX, .preset = 5),
    [WAITS_CPU] = PROF_CPU_AND_TASK_PARAMETERS,
};

static enum prof_status show_waits(const struct prof_report *report, struct prof_filter *filter,
                                   uint32_t top)
{
    const struct prof_profile *profile = report->profile;
    if (prof_recording_of(profile))
        return prof_put_error(report->out, PROF_ERROR_UNSUPPORTED,
                              "ProfWaits: waits need a port, and this is a recording");
    struct prof_text waits = prof_text_of(prof_known_kinds[PROF_WAITS]);
    struct prof_text locks = prof_text_of(prof_known_kinds[PROF_LOCKS]);
    bool has_waits = prof_find_kind(profile, waits) && profile->weights->tasks;
    bool has_locks = prof_find_kind(profile, locks);
    if (!has_waits && !has_locks)
        return prof_put_error(report->out, PROF_ERROR_NOT_FOUND,
                              "ProfWaits: no waits were recorded. Profile again, and add %s",
                              PROF_REPORTS_ONLY ? "--with waits" : "with=waits");
    filter->of = waits;
    enum prof_status status =
        has_waits ? prof_run_view(report, filter, prof_view_waits, &top) : PROF_OK;
    filter->of = locks;
    if (status == PROF_OK && has_locks)
        status = prof_run_view(report, filter, prof_view_locks, &top);
    if (status == PROF_OK)
        prof_put_clock_line(report->out, &profile->clock, profile->cpu_count);
    return status;
}

static enum prof_status run_waits(const struct prof_arguments *arguments)
{
    struct prof_filter filter = {.cpu = prof_argument_number(arguments, WAITS_CPU),
                                 .task = prof_argument_text(arguments, WAITS_TASK),
                                 .may_choose_no_sample = true,
                                 .command = "ProfWaits"};
    struct prof_report report;
    enum prof_status status = prof_report_begin(&report);
    if (status != PROF_OK)
        return status;
    status = show_waits(&report, &filter, prof_argument_number(arguments, WAITS_TOP));
    prof_report_end();
    return status;
}

const struct prof_command prof_waits_command =
    PROF_COMMAND("ProfWaits", "Shows why it was idle: what tasks waited for, and where",
                 "ProfWaits top=10", run_waits, PROF_PARAMETERS(waits_parameters));
