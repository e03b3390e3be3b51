/* The names of all attached functions, for Tab. */
#include "profiler/library/report.h"
#include "shell/command.h"

void prof_function_names(prof_name_visitor *visit, void *context)
{
    struct prof_report report;
    if (prof_report_begin(&report) != PROF_OK)
        return;
    for (const struct prof_image *image = report.profile->map.images; image; image = image->next) {
        uint32_t count = prof_tables_summarize(image->tables).symbol_count;
        for (uint32_t index = 0; index < count; index++)
            visit(context, prof_tables_symbol(image->tables, index).function_name);
    }
    prof_report_end();
}
