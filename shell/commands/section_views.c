/* Sections and SectionOsd. */
#include "profiler/sample/session.h"
#include "profiler/section/overlay.h"
#include "profiler/section/report.h"
#include "shell/commands/sections.h"

#define PROF_UNIT_PARAMETER(only_by_name)                                                          \
    {                                                                                              \
        .name = "unit", .kind = PROF_PARAMETER_CHOICE, .choices = prof_time_unit_names,            \
        .named_only = (only_by_name), .help = "The unit of the times"                              \
    }

static enum prof_status typed_time_unit(const struct prof_arguments *arguments, uint32_t index,
                                        enum prof_time_unit *unit)
{
    *unit = prof_argument_number(arguments, index);
    if (prof_host.tsc_hz || *unit >= PROF_UNIT_CYCLES)
        return prof_require_sections();
    if (prof_argument_given(arguments, index))
        return prof_fail(PROF_ERROR_UNSUPPORTED,
                         "unit must be cycles or percent, since the port gives no `tsc_hz`");
    *unit = PROF_UNIT_CYCLES;
    return prof_require_sections();
}

enum {
    SECTIONS_NAMES,
    SECTIONS_UNIT
};
static const struct prof_parameter sections_parameters[] = {
    [SECTIONS_NAMES] = {.name = "names",
                        .kind = PROF_PARAMETER_WORDS,
                        .names = prof_section_names,
                        .help = "The sections to show; all if none is named"},
    [SECTIONS_UNIT] = PROF_UNIT_PARAMETER(true),
};

static PROF_NOINLINE enum prof_status show_named_rows(const struct prof_arguments *arguments,
                                                      const struct prof_section_summary *summary)
{
    struct prof_text word;
    size_t position = 0;
    for (bool first = true; prof_argument_next_word(arguments, SECTIONS_NAMES, &position, &word);
         first = false) {
        struct prof_typed_name name;
        uint32_t section;
        prof_word_decode(word, name.text, sizeof name.text);
        enum prof_status status = prof_find_typed_section(&name, &section);
        if (status != PROF_OK)
            return status;
        for (uint32_t i = 0; i < summary->count; i++) {
            struct prof_section_row *row = summary->rows[i];
            row->shown = row->index == section || (row->shown && !first);
        }
    }
    return PROF_OK;
}

static enum prof_status run_sections(const struct prof_arguments *arguments)
{
    enum prof_time_unit unit;
    enum prof_status status = typed_time_unit(arguments, SECTIONS_UNIT, &unit);
    if (status != PROF_OK || (status = prof_lock_and_pause()) != PROF_OK)
        return status;
    const struct prof_section_summary *summary = prof_summarize_sections();
    status = summary ? show_named_rows(arguments, summary) : PROF_ERROR_MEMORY;
    if (status == PROF_OK)
        status = prof_report_sections(summary, unit);
    if (status == PROF_ERROR_MEMORY)
        prof_fail(status, "the profiler's block is too small for this report");
    prof_resume_and_unlock();
    return status;
}

const struct prof_command prof_sections_command = {
    .name = "Sections",
    .summary = "Shows the time in sections: in all, per call, frame and unit",
    .example = "Sections draw unit=us",
    .run = run_sections,
    PROF_PARAMETERS(sections_parameters)};

enum {
    OVERLAY_STATE,
    OVERLAY_UNIT
};
static const struct prof_parameter overlay_parameters[] = {
    [OVERLAY_STATE] = {.name = "state",
                       .kind = PROF_PARAMETER_SWITCH,
                       .preset = true,
                       .help = "Whether to show the bars"},
    [OVERLAY_UNIT] = PROF_UNIT_PARAMETER(false),
};

static enum prof_status run_overlay(const struct prof_arguments *arguments)
{
    if (!prof_argument_number(arguments, OVERLAY_STATE)) {
        prof_overlay_stop();
        return PROF_OK;
    }
    enum prof_time_unit unit;
    enum prof_status status = typed_time_unit(arguments, OVERLAY_UNIT, &unit);
    return status == PROF_OK ? prof_overlay_start(unit) : status;
}

const struct prof_command prof_overlay_command = {
    .name = "SectionOsd",
    .summary = "Keeps live bars of each frame's sections over the console",
    .example = "SectionOsd ON us",
    .run = run_overlay,
    PROF_PARAMETERS(overlay_parameters)};
