/* The part of report.h that is the same in a kernel and in the launcher. */
#include "profiler/library/report.h"

struct prof_view_state prof_view_state;

/* Source lines mean that there is debug data. */
static bool would_gain_names(const struct prof_tables *tables)
{
    struct prof_tables_summary summary = prof_tables_summarize(tables);
    if (prof_tables_have_parts(tables))
        return false;
    for (uint32_t i = 0; i < summary.symbol_count && !summary.line_count; i++) {
        const char *name = prof_tables_symbol(tables, i).name;
        if (name[0] == '_' && (name[1] == 'Z' || name[1] == 'R'))
            return true;
    }
    return summary.line_count > 0;
}

static PROF_NOINLINE void advise_embedding_once(const struct prof_report *report)
{
    for (const struct prof_image *image = report->profile->map.images;
         image && !prof_view_state.has_advised_embedding; image = image->next) {
        if (!would_gain_names(image->tables))
            continue;
        prof_put(report->out,
                 PROF_DIM "The tables of %s have no inlined functions or demangled names.\n"
                          "`tickprof embed` adds them, and `tickprof report` shows them." PROF_PLAIN
                          "\n",
                 image->name);
        prof_view_state.has_advised_embedding = true;
    }
}

enum prof_status prof_show(const struct prof_filter *filter, prof_view *view, const void *options)
{
    struct prof_report report;
    enum prof_status status = prof_report_begin(&report);
    if (status != PROF_OK)
        return status;
    status = prof_run_view(&report, filter, view, options);
    if (status == PROF_ERROR_NO_SAMPLES)
        prof_put(report.out, PROF_NO_SAMPLES_MESSAGE);
    if (status == PROF_OK && !filter->by_symbol)
        advise_embedding_once(&report);
    prof_report_end();
    return status;
}
