/* trace.json: a track for each CPU, with the task at the top and its stack below.
 * A sample lasts until the CPU's next one, and samples that share a frame share its span. */
#include "profiler/export/trace.h"

#include "profiler/core/clock.h"
#include "profiler/core/memory.h"
#include "profiler/export/export.h"
#include "profiler/export/sections.h"
#include "profiler/report/cursor.h"
#include "profiler/report/tree.h"

#define PROF_TRACE_CPU_SHIFT 56
/* A longer wait for the next sample, in mean spacings, is a pause or lost ticks, and stays blank.
 * The samples of a thinned array lie at random, so long waits are natural there. */
#define PROF_TRACE_LONGEST_WAIT 3
#define PROF_TRACE_LONGEST_THINNED_WAIT 20

/* Short, and a whole number of eighths of a microsecond, which floating point adds exactly. */
#define PROF_TRACE_PARTING_NS 125

/* How a sample follows the one before. */
struct timeline_joint {
    uint8_t shared_levels;
    bool needs_parting;
};

/* One CPU's samples. Level 0 is the task, and the outermost frame comes next. */
struct timeline {
    const struct prof_tally *tally;
    uint32_t cpu;
    struct prof_ranked *samples; /* the slots, ranked by their start in microseconds */
    struct timeline_joint *joints;
    size_t count;
    uint64_t spacing, longest_wait; /* in microseconds */
};

static bool timeline_is_thinned(const struct prof_tally *tally)
{
    return tally->looked_at < tally->seen;
}

static uint32_t timeline_levels(const struct timeline *timeline, const uint64_t *slot)
{
    uint32_t row = prof_sample_task_row(slot);
    if (!timeline->tally->cpus[timeline->cpu].tasks[row].chosen)
        return 0;
    if (row == PROF_ROW_IDLE)
        return 1;
    return 1 + (prof_sample_end(slot) != PROF_STACK_COMPLETE) + prof_sample_frame_count(slot);
}

/* The same pointer for the same task or function. */
static const char *timeline_name(const struct timeline *timeline, const uint64_t *slot,
                                 uint32_t level)
{
    static const char truncated[] = PROF_TRUNCATED;
    if (level == 0)
        return prof_recorders[timeline->cpu].rows[prof_sample_task_row(slot)].name;
    uint32_t frame = timeline_levels(timeline, slot) - 1 - level;
    if (frame == prof_sample_frame_count(slot))
        return truncated;
    return prof_site_of(timeline->tally, prof_sample_frames(slot)[frame])->function->name;
}

static uint64_t timeline_end(const struct timeline *timeline, size_t index)
{
    uint64_t start = timeline->samples[index].rank;
    if (index + 1 < timeline->count &&
        timeline->samples[index + 1].rank - start <= timeline->longest_wait)
        return timeline->samples[index + 1].rank;
    return start + timeline->spacing;
}

static struct timeline_joint timeline_joint_at(const struct timeline *timeline, size_t index)
{
    struct timeline_joint joint = {0, false};
    if (index == 0 || timeline_end(timeline, index - 1) != timeline->samples[index].rank)
        return joint;
    const uint64_t *before = timeline->samples[index - 1].item;
    const uint64_t *slot = timeline->samples[index].item;
    uint32_t levels_before = timeline_levels(timeline, before);

    for (; joint.shared_levels < timeline_levels(timeline, slot); joint.shared_levels++) {
        const char *name = timeline_name(timeline, slot, joint.shared_levels);
        uint32_t level = joint.shared_levels;
        if (level < levels_before && name == timeline_name(timeline, before, level))
            continue;
        for (; level < levels_before; level++)
            joint.needs_parting |= prof_string_equal(name, timeline_name(timeline, before, level));
        break;
    }
    return joint;
}

static uint64_t timeline_end_ns(const struct timeline *timeline, size_t index)
{
    bool parts = index + 1 < timeline->count && timeline->joints[index + 1].needs_parting;
    return timeline_end(timeline, index) * 1000 - (parts ? PROF_TRACE_PARTING_NS : 0);
}

/* A port with neither a clock nor a rate gets one nanosecond a cycle. */
static uint64_t timeline_ns(const struct prof_tally *tally, uint64_t cycles)
{
    if (prof_host.tsc_hz)
        return prof_cycles_to_ns(cycles);
    return tally->duration_ns ? prof_scale(cycles, tally->duration_ns, prof_session.cycles)
                              : cycles;
}

static void lay_out_timeline(struct timeline *timeline)
{
    const struct prof_tally *tally = timeline->tally;
    timeline->spacing =
        prof_max(prof_scale(timeline_ns(tally, prof_session.cycles), 1, timeline->count * 1000), 1);
    timeline->longest_wait =
        timeline->spacing *
        (timeline_is_thinned(tally) ? PROF_TRACE_LONGEST_THINNED_WAIT : PROF_TRACE_LONGEST_WAIT);

    uint64_t earliest = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        struct prof_ranked *sample = &timeline->samples[i];
        sample->rank =
            prof_max(timeline_ns(tally, prof_sample_time(sample->item)) / 1000, earliest);
        earliest = sample->rank + 1;
        timeline->joints[i] = timeline_joint_at(timeline, i);
    }
}

static void write_timeline(const struct timeline *timeline, struct prof_stream *stream)
{
    struct prof_track track = {stream, PROF_TRACE_SAMPLES, timeline->cpu + 1};
    char name[sizeof "CPU 255"];
    prof_trace_name_track(&track, prof_format_string(name, sizeof name, "CPU %u", timeline->cpu));

    for (size_t first = 0; first < timeline->count && !stream->cancelled; first++) {
        const uint64_t *slot = timeline->samples[first].item;
        for (uint32_t level = timeline->joints[first].shared_levels;
             level < timeline_levels(timeline, slot); level++) {
            size_t last = first;
            while (last + 1 < timeline->count && timeline->joints[last + 1].shared_levels > level)
                last++;
            prof_trace_span(&track, timeline_name(timeline, slot, level),
                            timeline->samples[first].rank * 1000, timeline_end_ns(timeline, last));
        }
    }
}

/* By CPU, then by time. The tasks that the filter left out are here too: they end the others. */
static struct prof_ranked *samples_in_time_order(const struct prof_tally *tally)
{
    struct prof_ranked *samples = prof_scratch(tally->looked_at, sizeof *samples);
    if (!samples)
        return NULL;
    struct prof_cursor cursor;
    prof_cursor_start(&cursor, tally);
    cursor.unfiltered = true;
    for (size_t i = 0; prof_cursor_next(&cursor); i++)
        samples[i] = (struct prof_ranked){(uint64_t)cursor.cpu << PROF_TRACE_CPU_SHIFT |
                                              prof_sample_time(cursor.slot),
                                          cursor.slot};
    return tally->kept == tally->seen || prof_sort(samples, tally->looked_at) ? samples : NULL;
}

/* The warning is in the process's name, since that is what every viewer shows. */
static void write_trace_header(struct prof_stream *stream, const struct prof_tally *tally)
{
    prof_stream_print(stream,
                      "{\"otherData\":{\"mode\":\"%s\",\"rate\":%u,\"samples\":%u,\"seen\":%lu,"
                      "\"kept\":%u,\"missed\":%lu,\"thinned\":%s},\n\"traceEvents\":[\n",
                      prof_clock_name(), prof_session.rate_hz, tally->samples, tally->seen,
                      tally->looked_at, tally->missed,
                      timeline_is_thinned(tally) ? "true" : "false");
    prof_stream_print(stream,
                      "{\"ph\":\"M\",\"pid\":%u,\"tid\":1,\"ts\":0,\"name\":\"process_name\","
                      "\"args\":{\"name\":\"Samples",
                      PROF_TRACE_SAMPLES);
    if (timeline_is_thinned(tally))
        prof_stream_print(stream, ", thinned to %u of %lu", tally->looked_at, tally->seen);
    prof_stream_put(stream, tally->duration_ns ? "\"}}" : ", with cycles for nanoseconds\"}}");
}

enum prof_status prof_export_trace(struct prof_tally *tally, const void *options)
{
    (void)options;
#if PROF_WITH_SECTIONS
    struct prof_span_list spans;
    if (!prof_gather_spans(&spans, prof_session.started_at))
        return PROF_ERROR_MEMORY;
#endif
    struct timeline timeline = {.tally = tally, .samples = samples_in_time_order(tally)};
    timeline.joints = prof_scratch(tally->looked_at, sizeof *timeline.joints);
    struct prof_stream *stream =
        timeline.samples && timeline.joints ? prof_stream_open("trace.json") : NULL;
    if (!stream)
        return PROF_ERROR_MEMORY;

    write_trace_header(stream, tally);
    for (; timeline.cpu < prof_recorder_count; timeline.cpu++) {
        timeline.count = tally->cpus[timeline.cpu].quota;
        if (tally->cpus[timeline.cpu].samples) {
            lay_out_timeline(&timeline);
            write_timeline(&timeline, stream);
        }
        timeline.samples += timeline.count;
    }
#if PROF_WITH_SECTIONS
    prof_write_spans(&spans, stream);
#endif
    prof_stream_put(stream, "\n]}\n");

    enum prof_status status = prof_stream_close(stream);
#if PROF_WITH_SECTIONS
    if (status == PROF_OK)
        prof_print_span_note(&spans);
#endif
    if (status == PROF_OK && timeline_is_thinned(tally))
        prof_note("the trace is thinned to %u of %lu samples, so short spans are missing",
                  tally->looked_at, tally->seen);
    return status;
}
