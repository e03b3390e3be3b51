/* trace.json: a track for each CPU, with the task at the top and its stack below.
 * A sample lasts until the CPU's next one, and samples that share a frame share its span. The ends
 * of each idle span stand among them as samples. */
#include "profiler/export/trace.h"

#include "profiler/base/config.h"
#include "profiler/export/escape.h"
#include "profiler/export/export.h"
#include "profiler/export/sections.h"
#include "profiler/profile/stack.h"

#define PROF_TRACE_CPU_SHIFT 56
/* A longer wait for the next sample, in mean spacings, is a pause or lost ticks, and stays blank.
 * Where samples lie at random, by their period or by thinning, long waits are natural. */
#define PROF_TRACE_LONGEST_REGULAR_WAIT 3
#define PROF_TRACE_LONGEST_RANDOM_WAIT 16

/* Short, and a whole number of eighths of a microsecond, which floating point adds exactly. */
#define PROF_TRACE_GAP_NS 125

/* Samples of the idle task. The first lasts until the next sample, however far off that is. */
static const uint64_t idle_samples[2][2] = {{0}};
#define PROF_IDLE_BEGINS ((const void *)idle_samples[0])
#define PROF_IDLE_ENDS ((const void *)idle_samples[1])

/* How a sample follows the one before. */
struct timeline_joint {
    uint16_t shared_levels;
    bool needs_gap;
};

/* One CPU's samples. Level 0 is the task, and the outermost frame comes next. */
struct timeline {
    const struct prof_tally *tally;
    uint32_t cpu;
    struct prof_ranked *samples; /* ranked by their start in microseconds */
    struct timeline_joint *joints;
    size_t count;
    struct prof_stack *stack;
    const char **names[2]; /* room for the levels of two samples */
    uint32_t last_levels;
    uint64_t period, spacing, longest_wait; /* of ticks, and of samples; in microseconds */
};

static bool timeline_is_thinned(const struct prof_tally *tally)
{
    return tally->looked_at < tally->seen;
}

static bool lacks_idle_spans(const struct prof_tally *tally)
{
    bool lacks = false;
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++)
        lacks |= tally->cpus[cpu].cpu && prof_oldest_idle_span(&tally->cpus[cpu].cpu->idle);
    return lacks;
}

/* Gives the names of a sample's levels, and returns how many there are. One task or function always
 * has the same pointer. */
static uint32_t timeline_names(const struct timeline *timeline, size_t index, const char **names)
{
    static const char truncated[] = PROF_TRUNCATED;
    const struct prof_sample *sample = timeline->samples[index].item;
    const struct prof_cpu_tally *counts = &timeline->tally->cpus[timeline->cpu];
    uint32_t task = prof_sample_task(sample);
    names[0] = counts->cpu->tasks[task].name;
    if (!prof_is_chosen(timeline->tally, timeline->cpu, sample))
        return 0;
    if (task == PROF_TASK_IDLE)
        return 1;

    size_t near = index + PROF_LOOK_AHEAD;
    if (near + PROF_LOOK_AHEAD < timeline->count)
        prof_prefetch_locations(timeline->tally, timeline->samples[near].item,
                                timeline->samples[near + PROF_LOOK_AHEAD].item);
    struct prof_stack *stack = timeline->stack;
    prof_stack_resolve(stack, sample);
    for (uint32_t level = 0; level < stack->levels; level++) {
        const struct prof_function *function = prof_function_at(stack, level);
        names[stack->levels - level] = function ? function->name : truncated;
    }
    return 1 + stack->levels;
}

static uint64_t timeline_end(const struct timeline *timeline, size_t index)
{
    const struct prof_ranked *sample = &timeline->samples[index];
    uint64_t wait = index + 1 < timeline->count ? sample[1].rank - sample->rank : UINT64_MAX;
    /* What ended an idle span may have been thinned out. */
    if (sample->item == PROF_IDLE_ENDS && timeline_is_thinned(timeline->tally))
        return sample->rank + prof_min(wait, timeline->period);
    if (wait <= timeline->longest_wait || (sample->item == PROF_IDLE_BEGINS && wait != UINT64_MAX))
        return sample->rank + wait;
    return sample->rank + timeline->spacing;
}

/* Call it for each sample in turn, since it keeps the names of the one before. */
static struct timeline_joint timeline_joint_at(struct timeline *timeline, size_t index)
{
    const char **before = timeline->names[(index + 1) % 2];
    const char **names = timeline->names[index % 2];
    uint32_t levels_before = timeline->last_levels;
    uint32_t levels = timeline->last_levels = timeline_names(timeline, index, names);
    struct timeline_joint joint = {0, false};
    if (index == 0 || timeline_end(timeline, index - 1) != timeline->samples[index].rank)
        return joint;

    uint32_t shared = 0;
    while (shared < levels && shared < levels_before && names[shared] == before[shared])
        shared++;
    joint.shared_levels = (uint16_t)shared;
    for (uint32_t level = shared; shared < levels && level < levels_before && !joint.needs_gap;
         level++)
        joint.needs_gap = prof_string_equal(names[shared], before[level]);
    return joint;
}

static uint64_t timeline_end_ns(const struct timeline *timeline, size_t index)
{
    bool has_gap = index + 1 < timeline->count && timeline->joints[index + 1].needs_gap;
    return timeline_end(timeline, index) * 1000 - (has_gap ? PROF_TRACE_GAP_NS : 0);
}

/* A port with neither a clock nor a rate gets one nanosecond a cycle. */
static uint64_t timeline_ns(const struct prof_tally *tally, uint64_t cycles)
{
    if (tally->profile->clock.hz)
        return prof_cycles_to_ns(&tally->profile->clock, cycles);
    return tally->duration_ns ? prof_scale(cycles, tally->duration_ns, tally->profile->cycles)
                              : cycles;
}

static void timeline_add(struct timeline *timeline, const void *sample, uint64_t cycles)
{
    uint64_t earliest = timeline->count ? timeline->samples[timeline->count - 1].rank + 1 : 0;
    timeline->samples[timeline->count++] = (struct prof_ranked){
        prof_max(timeline_ns(timeline->tally, cycles) / 1000, earliest), sample};
}

/* The most samples that merge_idle_spans adds. */
static size_t most_idle_samples(const struct prof_cpu_tally *counts)
{
    if (!counts->cpu)
        return 0;
    const struct prof_idle_spans *idle = &counts->cpu->idle;
    return 2 * prof_min(idle->count, idle->capacity) +
           (prof_oldest_idle_span(idle) ? (size_t)counts->quota + 1 : 0);
}

/* Before the oldest idle span that is kept, each sample gets its mean time, and the rest is idle.
 */
static void merge_idle_spans(struct timeline *timeline, const struct prof_ranked *stored,
                             uint64_t cycles_per_sample)
{
    const struct prof_cpu_tally *counts = &timeline->tally->cpus[timeline->cpu];
    const struct prof_idle_spans *idle = &counts->cpu->idle;
    uint64_t number = prof_oldest_idle_span(idle);
    uint64_t known_from = prof_idle_known_from(idle);
    uint64_t busy_until = 0;
    timeline->count = 0;
    for (size_t i = 0; i <= counts->quota; i++) {
        const struct prof_sample *sample = i < counts->quota ? stored[i].item : NULL;
        uint64_t time = sample ? prof_sample_time(sample) : UINT64_MAX;
        if (busy_until < prof_min(time, known_from))
            timeline_add(timeline, PROF_IDLE_BEGINS, busy_until);
        for (; number < idle->count && prof_idle_span_at(idle, number)->first <= time; number++) {
            const struct prof_idle_span *span = prof_idle_span_at(idle, number);
            if (span->first < span->last)
                timeline_add(timeline, PROF_IDLE_BEGINS, span->first);
            timeline_add(timeline, PROF_IDLE_ENDS, span->last);
        }
        if (sample)
            timeline_add(timeline, sample, time);
        busy_until = prof_max(busy_until, time) + cycles_per_sample;
    }
}

static void lay_out_timeline(struct timeline *timeline, const struct prof_ranked *stored)
{
    const struct prof_tally *tally = timeline->tally;
    const struct prof_cpu_tally *counts = &tally->cpus[timeline->cpu];
    uint64_t samples = (uint64_t)counts->quota + counts->idle_quota;
    const struct prof_recording *recording = prof_recording_of(tally->profile);
    uint64_t ns = recording ? prof_cpu_counts(&recording->cpus[timeline->cpu]).instructions
                            : timeline_ns(tally, tally->profile->cycles);
    bool is_random = timeline_is_thinned(tally) || tally->profile->has_own_timer;
    timeline->period =
        prof_max(prof_scale(ns, 1, prof_samples_seen(tally->kind, timeline->cpu) * 1000), 1);
    timeline->spacing = prof_max(prof_scale(ns, 1, samples * 1000), 1);
    timeline->longest_wait = timeline->spacing * (is_random ? PROF_TRACE_LONGEST_RANDOM_WAIT
                                                            : PROF_TRACE_LONGEST_REGULAR_WAIT);

    merge_idle_spans(timeline, stored, prof_scale(tally->profile->cycles, 1, samples));
    for (size_t i = 0; i < timeline->count; i++)
        timeline->joints[i] = timeline_joint_at(timeline, i);
}

static void write_timeline(const struct timeline *timeline, struct prof_sink *out)
{
    struct prof_track track = {out, PROF_TRACE_SAMPLES, timeline->cpu + 1};
    char name[sizeof "CPU 255"];
    prof_put_string(out, ",\n");
    prof_trace_name(&track, "thread_name",
                    prof_format_string(name, sizeof name, "CPU %u", timeline->cpu));

    for (size_t first = 0; first < timeline->count && !prof_cancelled(out); first++) {
        const char **names = timeline->names[0];
        uint32_t levels = timeline_names(timeline, first, names);
        for (uint32_t level = timeline->joints[first].shared_levels; level < levels; level++) {
            size_t last = first;
            while (last + 1 < timeline->count && timeline->joints[last + 1].shared_levels > level)
                last++;
            prof_trace_span(&track, names[level], timeline->samples[first].rank * 1000,
                            timeline_end_ns(timeline, last));
        }
    }
}

/* By CPU, then by time. The tasks that the filter left out are here too: they end the others. */
static bool put_in_time_order(const struct prof_tally *tally, struct prof_ranked *samples)
{
    size_t count = 0;
    bool is_in_order = true;
    struct prof_cursor cursor;
    for (prof_cursor_start_unfiltered(&cursor, tally); prof_cursor_next(&cursor); count++) {
        samples[count] = (struct prof_ranked){(uint64_t)cursor.cpu << PROF_TRACE_CPU_SHIFT |
                                                  prof_sample_time(cursor.sample),
                                              cursor.sample};
        is_in_order &= count == 0 || samples[count - 1].rank <= samples[count].rank;
    }
    return is_in_order || prof_sort(tally->arena, samples, count);
}

/* The warnings are in the process's name, since that is what every viewer shows. */
static void write_trace_header(struct prof_sink *out, const struct prof_tally *tally)
{
    prof_put(out,
             "{\"otherData\":{\"mode\":\"%s\",\"rate\":%u,\"samples\":%u,\"seen\":%lu,"
             "\"kept\":%u,\"missed\":%lu,\"thinned\":%s},\n\"traceEvents\":[\n",
             prof_clock_name(&tally->profile->clock), tally->profile->rate_hz, tally->samples,
             tally->seen, tally->looked_at, tally->missed,
             timeline_is_thinned(tally) ? "true" : "false");
    prof_put(out,
             "{\"ph\":\"M\",\"pid\":%u,\"tid\":1,\"ts\":0,\"name\":\"process_name\","
             "\"args\":{\"name\":\"Samples",
             PROF_TRACE_SAMPLES);
    if (prof_recording_of(tally->profile))
        prof_put(out, " of %s, with each CPU's instructions for nanoseconds",
                 prof_unit_of(tally->profile->recording).text);
    if (prof_is_of_irqoff(tally))
        prof_put_string(out, " with interrupts off");
    if (!tally->duration_ns && !prof_recording_of(tally->profile))
        prof_put_string(out, ", with cycles for nanoseconds");
    if (timeline_is_thinned(tally))
        prof_put(out, ", thinned to %u of %lu", tally->looked_at, tally->seen);
    if (lacks_idle_spans(tally))
        prof_put_string(out, ", with early idle time estimated");
    prof_trace_warnings(out, &tally->warnings);
    prof_put_string(out, "\"}}");
}

enum prof_status prof_export_trace(struct prof_tally *tally, struct prof_sink *out,
                                   const void *options)
{
    (void)options;
    if (prof_is_weighted(tally))
        return prof_trace_weights(tally, out);
    const struct prof_profile *profile = tally->profile;
    struct prof_span_list spans;
    if (PROF_WITH_SECTIONS &&
        !prof_gather_spans(&spans, profile->sections, profile->started_at, tally->arena))
        return PROF_ERROR_MEMORY;
    size_t stored_count = 0;
    size_t most_added = 0;
    for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++) {
        stored_count += tally->cpus[cpu].quota;
        most_added = prof_max(most_added, most_idle_samples(&tally->cpus[cpu]));
    }
    /* Each timeline is written over the start of this array, and stays behind what it reads. */
    size_t room = most_added + stored_count;
    struct timeline timeline = {.tally = tally};
    timeline.samples = prof_alloc(tally->arena, room, sizeof *timeline.samples);
    if (!timeline.samples || !put_in_time_order(tally, timeline.samples + most_added))
        return PROF_ERROR_MEMORY;
    timeline.joints = prof_alloc(tally->arena, room, sizeof *timeline.joints);
    timeline.stack = prof_stacks_start(tally);
    for (size_t i = 0; i < PROF_COUNT_OF(timeline.names); i++)
        timeline.names[i] = prof_alloc(tally->arena, 1 + prof_most_levels(tally), sizeof(char *));
    if (!timeline.joints || !timeline.stack || !timeline.names[1])
        return PROF_ERROR_MEMORY;

    write_trace_header(out, tally);
    const struct prof_ranked *stored = timeline.samples + most_added;
    for (; timeline.cpu < tally->profile->cpu_count; timeline.cpu++) {
        if (tally->cpus[timeline.cpu].weight) {
            lay_out_timeline(&timeline, stored);
            write_timeline(&timeline, out);
        }
        stored += tally->cpus[timeline.cpu].quota;
    }
    if (PROF_WITH_SECTIONS && spans.count) {
        prof_put_string(out, ",\n");
        prof_write_spans(&spans, out);
    }
    prof_put_string(out, "\n]}\n");
    return PROF_OK;
}

void prof_put_trace_notes(struct prof_sink *out, const struct prof_tally *tally)
{
    if (prof_is_weighted(tally)) {
        prof_put_note(out, "these are sums by stack, so left to right is not order");
        return;
    }
    if (PROF_WITH_SECTIONS)
        prof_put_span_note(out, tally->profile->sections, tally->profile->started_at);
    if (timeline_is_thinned(tally))
        prof_put_note(out, "the trace is thinned to %u of %lu samples, so short spans are missing",
                      tally->looked_at, tally->seen);
    if (timeline_is_thinned(tally) && tally->idle)
        prof_put_note(out, "idle is whole in it, but busy time whose samples are gone is blank");
    if (lacks_idle_spans(tally))
        prof_put_note(out, "only the latest idle spans are kept; the trace estimates earlier ones");
}
