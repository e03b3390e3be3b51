/* The names of the kinds of samples, for Tab. */
#include "profiler/profile/weights.h"
#include "shell/commands/sampling.h"

void prof_kind_names(prof_name_visitor *visit, void *context)
{
    for (enum prof_known_kind kind = 0; kind < PROF_KNOWN_KINDS; kind++)
        visit(context, prof_known_kinds[kind]);
    struct prof_report report;
    if (prof_report_begin(&report) != PROF_OK)
        return;
    for (uint32_t index = 0; index < report.profile->kind_count; index++)
        visit(context, report.profile->kinds[index].name);
    prof_report_end();
}
