/* Sections, and the exports of sections. They read only the profile, so the host has them too. */
#include "profiler/base/port.h"
#include "profiler/export/sections.h"
#include "profiler/library/block.h"
#include "profiler/library/sections.h"
#include "shell/commands/sections.h"

void prof_section_names(prof_name_visitor *visit, void *context)
{
    struct prof_report report;
    if (prof_report_begin(&report) != PROF_OK)
        return;
    prof_report_add_sections(false);
    const struct prof_section_profile *profile = report.profile->sections;
    for (uint32_t index = 0; profile && index < profile->section_count; index++)
        if (profile->sections[index].flags & PROF_SECTION_KNOWN)
            visit(context, profile->sections[index].name);
    prof_report_end();
}

enum prof_status prof_find_typed_section(const char *command,
                                         const struct prof_section_profile *profile,
                                         const struct prof_typed_name *name, uint32_t *index)
{
    struct prof_nearest nearest = {.wanted = prof_text_of(name->text)};
    for (*index = 0; *index < profile->section_count; ++*index) {
        const struct prof_section_totals *section = &profile->sections[*index];
        if (!(section->flags & PROF_SECTION_KNOWN))
            continue;
        if (prof_string_equal(section->name, name->text))
            return PROF_OK;
        prof_nearest_offer(&nearest, section->name);
    }
    prof_print(PROF_ERROR_PREFIX "%s: No section is named \"%s\".", command, name->text);
    prof_put_nearest(&prof_console, &nearest);
    prof_print(nearest.count ? "\n" : " Sections lists them.\n");
    return PROF_ERROR_NOT_FOUND;
}

enum prof_status prof_argument_time_unit(const struct prof_arguments *arguments, uint32_t index,
                                         uint64_t clock_hz, enum prof_time_unit *unit)
{
    *unit = prof_argument_number(arguments, index);
    if (clock_hz || *unit >= PROF_UNIT_CYCLES)
        return PROF_OK;
    if (prof_argument_given(arguments, index))
        return prof_fail(PROF_ERROR_UNSUPPORTED,
                         "%s: unit must be cycles or percent;\nthe port gives no `tsc_hz`",
                         arguments->command->name);
    *unit = PROF_UNIT_CYCLES;
    return PROF_OK;
}

static enum prof_status fail_for_memory(const char *command)
{
    return prof_fail(PROF_ERROR_MEMORY, "%s: the profiler's block is too small for this", command);
}

enum {
    SECTIONS_NAMES,
    SECTIONS_UNIT
};
static const struct prof_parameter sections_parameters[] = {
    [SECTIONS_NAMES] = PROF_PARAMETER(WORDS, "names", "The sections to show; all if none is named",
                                      .names = prof_section_names),
    [SECTIONS_UNIT] = PROF_UNIT_PARAMETER(true),
};

static PROF_NOINLINE enum prof_status choose_named_sections(const struct prof_arguments *arguments,
                                                            struct prof_section_tree *tree)
{
    struct prof_text word;
    size_t position = 0;
    for (bool first = true; prof_argument_next_word(arguments, SECTIONS_NAMES, &position, &word);
         first = false) {
        struct prof_typed_name name;
        uint32_t named;
        prof_word_decode(word, name.text, sizeof name.text);
        enum prof_status status = prof_find_typed_section("Sections", tree->profile, &name, &named);
        if (status != PROF_OK)
            return status;
        for (uint32_t index = 0; index < tree->profile->section_count; index++)
            tree->nodes[index].shown = index == named || (tree->nodes[index].shown && !first);
    }
    return PROF_OK;
}

static enum prof_status show_sections(const struct prof_report *report,
                                      const struct prof_arguments *arguments)
{
    if (!prof_report_add_sections(false))
        return fail_for_memory("Sections");
    const struct prof_section_profile *profile = report->profile->sections;
    if (!profile)
        return prof_require_sections("Sections");
    struct prof_section_tree *tree = prof_section_tree(profile, report->arena);
    if (!tree)
        return fail_for_memory("Sections");

    enum prof_time_unit unit;
    enum prof_status status =
        prof_argument_time_unit(arguments, SECTIONS_UNIT, profile->clock.hz, &unit);
    if (status != PROF_OK || (status = choose_named_sections(arguments, tree)) != PROF_OK)
        return status;
    return prof_view_sections(tree, unit, report->arena, report->out) ? PROF_OK
                                                                      : fail_for_memory("Sections");
}

static enum prof_status run_sections(const struct prof_arguments *arguments)
{
    struct prof_report report;
    enum prof_status status = prof_report_begin(&report);
    if (status == PROF_OK) {
        status = show_sections(&report, arguments);
        prof_report_end();
    }
    return status;
}

const struct prof_command prof_sections_command =
    PROF_COMMAND("Sections", "Shows the time in sections: in all, per call, frame and unit",
                 "Sections draw unit=us", run_sections, PROF_PARAMETERS(sections_parameters));

#if PROF_REPORTS_ONLY
const struct prof_command_group prof_section_commands = {
    "Sections", (const struct prof_command *const[]){&prof_sections_command, NULL}};
#endif

#if PROF_WITH_EXPORTS
enum prof_status prof_send_sections_csv(const struct prof_report *report)
{
    const struct prof_section_profile *profile = report->profile->sections;
    if (!profile)
        return prof_require_sections("ProfExport");
    if (!profile->clock.hz)
        return prof_fail(PROF_ERROR_UNSUPPORTED,
                         "ProfExport: sections.csv needs the port's `tsc_hz`");
    const struct prof_section_tree *tree = prof_section_tree(profile, report->arena);
    if (!tree)
        return fail_for_memory("ProfExport");

    struct prof_sink *file = prof_block_open("sections.csv");
    prof_export_sections(tree, file);
    enum prof_status status = prof_block_close(file);
    if (status == PROF_OK)
        prof_put_section_notes(report->out, tree);
    return status;
}

enum prof_status prof_send_section_trace(const struct prof_report *report)
{
    const struct prof_section_profile *profile = report->profile->sections;
    struct prof_span_list list = {0};
    if (profile && !prof_gather_spans(&list, profile, profile->reset_at, report->arena))
        return fail_for_memory("ProfExport");
    if (!list.count)
        return PROF_ERROR_NO_SAMPLES;

    struct prof_sink *file = prof_block_open("trace.json");
    prof_export_section_trace(&list, file);
    enum prof_status status = prof_block_close(file);
    if (status == PROF_OK)
        prof_put_span_note(report->out, profile, list.origin);
    return status;
}
#endif
