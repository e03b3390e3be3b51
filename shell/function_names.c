/* The names of all attached functions, for Tab. */
#include "profiler/image/lookup.h"
#include "profiler/library/report.h"
#include "shell/command.h"

void prof_function_names(prof_name_visitor *visit, void *context)
{
    struct prof_report report;
    if (prof_report_begin(&report) != PROF_OK)
        return;
    for (const struct prof_image *image = report.profile->map.images; image; image = image->next)
        prof_tables_visit_names(image->tables, visit, context);
    prof_report_end();
}
