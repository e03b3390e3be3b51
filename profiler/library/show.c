/* The part of report.h that is the same in a kernel and in the launcher. */
#include "profiler/library/report.h"

struct prof_view_state prof_view_state;

enum prof_status prof_show(const struct prof_filter *filter, prof_view *view, const void *options)
{
    struct prof_report report;
    enum prof_status status = prof_report_begin(&report);
    if (status != PROF_OK)
        return status;
    status = prof_run_view(&report, filter, view, options);
    if (status == PROF_ERROR_NO_SAMPLES)
        prof_put(report.out, PROF_NO_SAMPLES_MESSAGE);
    prof_report_end();
    return status;
}
