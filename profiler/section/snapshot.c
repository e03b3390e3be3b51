/* Copies what sections have measured into a value, while markers go on. */
#include "profiler/section/counter_hooks.h"
#include "profiler/section/table.h"

static void add_cpu_stats(struct prof_section_totals *totals,
                          const struct prof_section_stats *stats)
{
    uint64_t in_parent = PROF_LOAD(stats->total[0]);
    uint64_t total = in_parent + PROF_LOAD(stats->total[1]);
    totals->recursive_calls += PROF_LOAD(stats->recursive_calls);
    totals->calls += PROF_LOAD(stats->calls);
    totals->overruns += PROF_LOAD(stats->overruns);
    totals->total += total;
    totals->in_parent += in_parent;
    totals->elapsed += total + PROF_LOAD(stats->off_cpu);
    totals->self += prof_self_time(stats);
    totals->shortest = prof_min(totals->shortest, PROF_LOAD(stats->shortest));
    totals->longest = prof_max(totals->longest, PROF_LOAD(stats->longest));
    for (uint32_t unit = 0; unit < PROF_MAX_UNITS; unit++)
        totals->work[unit] += PROF_LOAD(stats->work[unit]);
}

static void snapshot_section(struct prof_section_totals *totals, uint32_t index)
{
    const struct prof_section *section = &prof_sections.sections[index];
    uint64_t flags = prof_sections_lock();
    __builtin_memcpy(totals->name, section->name, sizeof totals->name);
    __builtin_memcpy(totals->units, section->units, sizeof totals->units);
    totals->parent = section->parent;
    totals->expected = section->expected;
    totals->frames = section->frames;
    totals->flags = (prof_section_is_needed(index) ? PROF_SECTION_KNOWN : 0) |
                    (prof_section_is_open(index) ? PROF_SECTION_OPEN : 0) |
                    (section->breaks ? PROF_SECTION_BREAKS : 0) |
                    (section->probed ? PROF_SECTION_PROBED : 0) |
                    (section->may_lose_hits ? PROF_SECTION_MAY_LOSE_HITS : 0);

    totals->shortest = UINT64_MAX;
    for (uint32_t cpu = 0; cpu < prof_port.cpu_count; cpu++) {
        const struct prof_section_stats *stats = prof_current_stats(cpu, index);
        if (stats)
            add_cpu_stats(totals, stats);
    }
    if (totals->shortest == UINT64_MAX)
        totals->shortest = 0;
    PROF_IF_COUNTING(prof_counters_of_section(index, &totals->counts));
    prof_sections_unlock(flags);
}

static void snapshot_cpu_spans(struct prof_section_profile *profile,
                               struct prof_section_span *spans, uint32_t cpu)
{
    const struct prof_span *ring = prof_section_cpus[cpu].spans, *span = NULL;
    size_t size = profile->limits.spans;
    size_t next = (size_t)(PROF_LOAD(prof_section_cpus[cpu].next_span) - ring);

    /* The oldest is left out: a marker that was under way may be writing over it. */
    for (size_t age = 1; age < size; age++) {
        span = &ring[(next + size - age) % size];
        uint16_t section = (uint16_t)span->task_and_section;
        if (span->ended_at <= profile->reset_at)
            return;
        if (section < profile->section_count &&
            span->ended_at > prof_sections.sections[section].cleared_at)
            spans[profile->span_count++] = (struct prof_section_span){
                prof_min(span->began_at, span->ended_at), span->ended_at,
                (uint32_t)(span->task_and_section >> 32), section, (uint16_t)cpu};
    }
    if (span)
        profile->spans_lost_before = prof_max(profile->spans_lost_before, span->ended_at);
}

/* Needs the sections' lock. */
static const void *copy_of_array(struct prof_arena *arena, const void *items, size_t size)
{
    void *copy = prof_alloc(arena, 1, size);
    return copy ? __builtin_memcpy(copy, items, size) : NULL;
}

static bool snapshot_spans(struct prof_section_profile *profile, struct prof_arena *arena)
{
    struct prof_section_span *spans =
        prof_alloc(arena, (size_t)profile->limits.spans * profile->cpu_count, sizeof *spans);
    if (!spans)
        return false;
    prof_sections_set_slow(PROF_SLOW_FOR_EXPORT, true);
    for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++)
        snapshot_cpu_spans(profile, spans, cpu);
    prof_sections_set_slow(PROF_SLOW_FOR_EXPORT, false);

    uint64_t flags = prof_sections_lock();
    profile->spans = spans;
    profile->label_count = profile->limits.stacks;
    profile->labels =
        copy_of_array(arena, prof_sections.labels, profile->label_count * sizeof *profile->labels);
    prof_sections_unlock(flags);
    return profile->labels;
}

static bool snapshot_shared_state(struct prof_section_profile *profile, struct prof_arena *arena)
{
    const struct prof_section_state *state = &prof_sections;
    uint64_t flags = prof_sections_lock();
    profile->reset_at = state->reset_at;
    profile->total = state->removed_time;
    profile->frame_count = state->frames.count;
    profile->frames = state->frames.times;
    profile->several_tasks_mark_frames = state->frames.several_tasks;
    profile->section_count = state->count;
    profile->unlisted_problems = state->unlisted_problems;
    profile->problem_count = state->problem_count;
    profile->problems =
        copy_of_array(arena, state->problems, state->problem_count * sizeof *state->problems);
    profile->exclusion_count = state->exclusion_count;
    profile->exclusions = copy_of_array(arena, (const void *)state->exclusions,
                                        state->exclusion_count * sizeof *state->exclusions);
    prof_sections_unlock(flags);
    return profile->problems && profile->exclusions;
}

const struct prof_section_profile *prof_sections_snapshot(struct prof_arena *arena, bool with_spans)
{
    struct prof_section_profile *profile = prof_alloc(arena, 1, sizeof *profile);
    if (!profile || !prof_has_sections() || !snapshot_shared_state(profile, arena))
        return NULL;
    profile->clock = prof_live_clock;
    profile->cpu_count = prof_port.cpu_count;
    profile->limits = prof_sections.limits;
    profile->counters.preset = PROF_PRESET_OFF;
    PROF_IF_COUNTING(prof_counters_describe(&profile->counters));

    struct prof_section_totals *totals = prof_alloc(arena, profile->section_count, sizeof *totals);
    if (!totals)
        return NULL;
    profile->sections = totals;
    for (uint32_t index = 0; index < profile->section_count; index++) {
        snapshot_section(&totals[index], index);
        if (totals[index].parent >= profile->section_count)
            totals[index].parent = PROF_NO_SECTION;
        profile->total += totals[index].self;
    }
    for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++)
        if (PROF_LOAD(prof_section_cpus[cpu].reset_number) == prof_sections.reset_number)
            profile->total += PROF_LOAD(prof_section_cpus[cpu].other);
    bool needs_spans = with_spans && profile->section_count;
    return !needs_spans || snapshot_spans(profile, arena) ? profile : NULL;
}
