/* The argument `with=`, and the names of the kinds of samples for Tab. */
#include "profiler/base/port.h"
#include "profiler/library/library.h"
#include "profiler/profile/weights.h"
#include "shell/commands/sampling.h"

#if !PROF_REPORTS_ONLY
#define PROF_WITH_SIZE 144 /* for the known kinds, and four of the longest names */

PROF_NOINLINE enum prof_status prof_start_with_kinds(const struct prof_arguments *arguments,
                                                     uint32_t index, const uint32_t *depth,
                                                     uint32_t cpu, uint32_t rate, uint64_t *number)
{
    char bytes[PROF_WITH_SIZE];
    struct prof_text with = {bytes, prof_argument_copy(arguments, index, bytes, sizeof bytes)};
    if (with.length >= sizeof bytes)
        return prof_fail(PROF_ERROR_ARGUMENT, "%s: with= takes at most %u bytes",
                         arguments->command->name, PROF_WITH_SIZE - 1);
    return prof_start_numbered(arguments->command->name, depth, cpu, rate, &with, number);
}
#endif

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
