/* sections.csv: a row for each section, in the report's order. */
#include "profiler/core/clock.h"
#include "profiler/core/numbers.h"
#include "profiler/counter/counters.h"
#include "profiler/export/names.h"
#include "profiler/export/sections.h"
#include "profiler/sample/session.h"
#include "profiler/section/report.h"

static uint32_t most_units_of(const struct prof_section_summary *summary)
{
    uint32_t most = 0;
    for (uint32_t i = 0; i < summary->count; i++)
        while (most < PROF_MAX_UNITS && summary->rows[i]->section.units[most][0])
            most++;
    return most;
}

static void write_section_header(struct prof_stream *stream, uint32_t units)
{
    prof_stream_put(stream, "section,calls,total_ns,self_ns,elapsed_ns,min_ns,mean_ns,max_ns,"
                            "expected_ns,last_frame_ns,mean_frame_ns,worst_frame_ns,"
                            "overruns,recursive_calls,parent");
    for (uint32_t unit = 1; unit <= units; unit++)
        prof_stream_print(stream, ",unit%u,work%u", unit, unit);
}

static void write_section_row(struct prof_stream *stream, const struct prof_section_row *row,
                              uint64_t frames, uint32_t units)
{
    const struct prof_section *section = &row->section;
    uint64_t mean = prof_scale(row->total, 1, row->calls - row->recursive_calls);
    uint64_t mean_frame = prof_scale(section->in_frames, 1, frames);
    const uint64_t times[] = {
        row->total,   row->self,         row->elapsed,        row->shortest, mean,
        row->longest, section->expected, section->last_frame, mean_frame,    section->worst_frame};

    prof_stream_csv_field(stream, section->name);
    prof_stream_print(stream, ",%lu", row->calls);
    for (size_t i = 0; i < PROF_COUNT_OF(times); i++)
        prof_stream_print(stream, ",%lu", prof_cycles_to_ns(times[i]));
    prof_stream_print(stream, ",%lu,%lu,", row->overruns, row->recursive_calls);
    if (row->parent)
        prof_stream_csv_field(stream, row->parent->section.name);
    for (uint32_t unit = 0; unit < units; unit++) {
        prof_stream_put(stream, ",");
        prof_stream_csv_field(stream, section->units[unit]);
        prof_stream_print(stream, ",%lu", row->work[unit]);
    }
}

#if PROF_WITH_COUNTERS
static void write_event_header(struct prof_stream *stream)
{
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
        prof_stream_print(stream, ",%s", prof_counter_name(counter));
    prof_stream_put(stream, ",counted_calls,counter_source");
}

static void write_event_counts(struct prof_stream *stream, uint32_t section)
{
    struct prof_section_counts sum;
    prof_counters_of_section(section, &sum);
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++) {
        if (sum.calls && prof_counter_works(counter))
            prof_stream_print(stream, ",%lu", sum.events[counter]);
        else
            prof_stream_put(stream, ",n/a");
    }
    prof_stream_print(stream, ",%lu,%s", sum.calls + sum.recursive_calls,
                      prof_counter_source_kind());
}
#endif

static enum prof_status write_sections_file(void)
{
    const struct prof_section_summary *summary = prof_summarize_sections();
    struct prof_stream *stream = summary ? prof_stream_open("sections.csv") : NULL;
    if (!stream)
        return prof_fail(PROF_ERROR_MEMORY, "the profiler's block is too small for this export");

    uint32_t units = most_units_of(summary);
    write_section_header(stream, units);
#if PROF_WITH_COUNTERS
    PROF_IF_COUNTING(write_event_header(stream));
#endif
    prof_stream_put(stream, "\n");
    for (uint32_t i = 0; i < summary->count; i++) {
        if (!summary->rows[i]->shown)
            continue;
        write_section_row(stream, summary->rows[i], summary->frames.count, units);
#if PROF_WITH_COUNTERS
        PROF_IF_COUNTING(write_event_counts(stream, summary->rows[i]->index));
#endif
        prof_stream_put(stream, "\n");
    }
    enum prof_status status = prof_stream_close(stream);
    if (status == PROF_OK)
        prof_print_section_notes(summary);
    return status;
}

enum prof_status prof_export_sections(void)
{
    enum prof_status status = prof_require_sections();
    if (status == PROF_OK && !prof_host.tsc_hz)
        return prof_fail(PROF_ERROR_UNSUPPORTED, "sections.csv needs the port's `tsc_hz`");
    if (status != PROF_OK || (status = prof_lock_and_pause()) != PROF_OK)
        return status;
    status = write_sections_file();
    prof_resume_and_unlock();
    return status;
}
