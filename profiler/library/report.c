/* Reports on the live profile. */
#include "profiler/library/report.h"

#include "profiler/record/session.h"
#include "profiler/section/table.h"

enum prof_status prof_report_begin(struct prof_report *report)
{
    *report = (struct prof_report){&prof_live, &prof_block, &prof_console};
    return prof_pause_sampling();
}

void prof_report_end(void)
{
    prof_live.sections = NULL;
    prof_live.code_page_count = 0;
    prof_resume_sampling();
}

void prof_report_stop(void)
{
    prof_session_end();
}

bool prof_report_add_sections(bool with_spans)
{
    if (!PROF_WITH_SECTIONS || !prof_has_sections())
        return true;
    prof_live.sections = prof_sections_snapshot(&prof_block, with_spans);
    return prof_live.sections;
}
