/* Chooses the samples of a tally, and runs a view on it. */
#include "profiler/profile/tally.h"

#include "profiler/profile/recording.h"
#include "profiler/profile/times.h"
#include "profiler/profile/weights.h"

#define PROF_MOST_LOOKED_AT (UINT32_MAX / 2)

static bool task_is_wanted(struct prof_text wanted, const struct prof_task_entry *task)
{
    uint64_t id;
    if (wanted.length == 0 || prof_text_is(wanted, task->name))
        return true;
    return prof_text_to_number(wanted, &id) && id == task->id && id != PROF_NO_TASK_ID;
}

static void choose_tasks(struct prof_cpu_tally *counts, struct prof_text wanted)
{
    for (uint32_t i = 0; i < counts->cpu->task_capacity; i++) {
        const struct prof_task_entry *task = &counts->cpu->tasks[i];
        counts->tasks[i].chosen = task->name[0] && task_is_wanted(wanted, task);
        counts->chosen_count += counts->tasks[i].chosen;
    }
}

static enum prof_status choose_cpus(struct prof_tally *tally, struct prof_sink *out)
{
    const struct prof_profile *profile = tally->profile;
    const struct prof_filter *filter = tally->filter;
    uint32_t tasks_chosen = 0;
    tally->cpus = prof_alloc(tally->arena, profile->cpu_count, sizeof *tally->cpus);
    if (!tally->cpus)
        return PROF_ERROR_MEMORY;

    for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++) {
        if (!prof_cpu_is_sampled(profile, cpu) ||
            (filter->cpu != PROF_ALL_CPUS && filter->cpu != cpu))
            continue;
        struct prof_cpu_tally *counts = &tally->cpus[cpu];
        counts->cpu = &profile->cpus[cpu];
        counts->tasks = prof_alloc(tally->arena, counts->cpu->task_capacity, sizeof *counts->tasks);
        if (!counts->tasks)
            return PROF_ERROR_MEMORY;
        counts->idle_sample[1] = PROF_ADDRESS_IDLE ^ PROF_PC_INTERRUPTED;
        choose_tasks(counts, filter->task);
        tasks_chosen += counts->chosen_count;
        tally->cpu_count++;
        tally->seen += prof_samples_seen(tally->kind, cpu);
        tally->knows_tasks |= counts->cpu->knows_tasks;
        tally->lacks_task_times |= !counts->cpu->reports_switches || !prof_is_of_all_time(tally);
        if (prof_is_weighted(tally))
            continue;
        tally->own_cycles += counts->cpu->own_cycles;
        tally->missed += prof_ticks_missed(profile, cpu);
        tally->worst_missed = prof_max(tally->worst_missed, prof_missed_share(profile, cpu));
    }
    if (!PROF_MORE_COMMANDS) /* ProfRep alone chooses no CPU or task */
        return PROF_OK;
    if (tally->cpu_count == 0)
        return prof_put_error(out, PROF_ERROR_CPU,
                              "%s%scpu=%u was not sampled; start with Prof cpu=all",
                              PROF_COMMAND_ARGS(filter), filter->cpu);
    if (filter->task.length && tasks_chosen == 0 && !filter->task_may_be_absent)
        return prof_put_error(
            out, PROF_ERROR_NOT_FOUND,
            "%s%stask=%.*s: no such name or id on these CPUs;\nProfTasks lists them",
            PROF_COMMAND_ARGS(filter), PROF_TEXT_ARGS(filter->task));
    return PROF_OK;
}

/* A span that began earlier counts in proportion. */
static uint64_t idle_ticks_since(const struct prof_idle_spans *idle, uint64_t since)
{
    uint64_t ticks = 0;
    for (uint64_t number = prof_oldest_idle_span(idle); number < idle->count; number++) {
        const struct prof_idle_span *span = prof_idle_span_at(idle, number);
        if (span->first >= since)
            ticks += span->ticks;
        else if (span->last >= since)
            ticks += prof_scale(span->ticks, span->last - since, span->last - span->first);
    }
    return ticks;
}

/* All CPUs give the same fraction of what they saw: the fraction that the fullest one kept, halved
 * `halvings` times. */
static void set_quotas(struct prof_tally *tally, uint32_t halvings)
{
    const struct prof_sample_array *arrays = tally->kind->arrays;
    uint64_t whole = 1;
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++)
        whole = prof_max(whole, tally->cpus[cpu].cpu ? arrays[cpu].seen : 0);
    uint64_t part = prof_min(whole, tally->kind->capacity);
    /* Idle ticks take no room, so they can be more than a tally counts. */
    if (prof_scale(tally->seen, part, whole) > PROF_MOST_LOOKED_AT) {
        part = PROF_MOST_LOOKED_AT;
        whole = tally->seen;
    }
    tally->kept = prof_scale(tally->seen, part, whole);
    part >>= halvings;

    uint64_t since = PROF_WITH_VIEWS ? tally->filter->since : 0;
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++) {
        struct prof_cpu_tally *counts = &tally->cpus[cpu];
        if (!counts->cpu)
            continue;
        counts->quota = (uint32_t)prof_scale(arrays[cpu].seen, part, whole);
        counts->idle_quota = (uint32_t)prof_scale(arrays[cpu].idle, part, whole);
        counts->idle_in_window =
            since ? (uint32_t)prof_scale(idle_ticks_since(&counts->cpu->idle, since), part, whole)
                  : counts->idle_quota;
        tally->looked_at += counts->quota + counts->idle_quota;
    }
}

static uint64_t profile_duration_ns(const struct prof_tally *tally)
{
    const struct prof_profile *profile = tally->profile;
    if (profile->clock.hz || prof_is_weighted(tally))
        return prof_cycles_to_ns(&profile->clock, profile->cycles);
    return prof_scale(tally->seen, PROF_NS_PER_SECOND,
                      (uint64_t)profile->rate_hz * tally->cpu_count);
}

#if PROF_WITH_VIEWS || PROF_WITH_EXPORTS
struct prof_ranked *prof_rank_functions(const struct prof_tally *tally, bool by_total,
                                        size_t *count)
{
    struct prof_ranked *ranked =
        prof_alloc(tally->arena, tally->function_hash.count, sizeof *ranked);
    if (!ranked)
        return NULL;
    *count = 0;
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        if (at != tally->idle_function)
            ranked[(*count)++] =
                (struct prof_ranked){~(by_total ? at->self : at->total.weight), at};
    }
    if (!prof_sort(tally->arena, ranked, *count))
        return NULL;
    for (size_t i = 0; i < *count; i++) {
        const struct prof_function *function = ranked[i].item;
        ranked[i].rank = ~(by_total ? function->total.weight : function->self);
    }
    return prof_sort(tally->arena, ranked, *count) ? ranked : NULL;
}
#endif

static enum prof_status fill_tally(struct prof_tally *tally, struct prof_sink *out,
                                   uint32_t halvings)
{
    tally->short_of_memory = halvings > 0;
    enum prof_status status = PROF_WITH_WEIGHTS ? prof_choose_kind(tally, out) : PROF_OK;
    if (status == PROF_OK)
        status = choose_cpus(tally, out);
    if (status != PROF_OK)
        return status;
    /* A part of them would lack the few large ones. */
    if (halvings && prof_is_weighted(tally))
        return PROF_ERROR_MEMORY;
    /* A recording has its exact counts all the same. */
    if (tally->seen == 0 && !prof_is_weighted(tally) &&
        !(prof_recording_of(tally->profile) && tally->filter->may_choose_no_sample))
        return PROF_ERROR_NO_SAMPLES;

    set_quotas(tally, halvings);
    tally->duration_ns = profile_duration_ns(tally);
    if ((tally->looked_at == 0 && tally->seen) || !prof_count_samples(tally))
        return PROF_ERROR_MEMORY;
    prof_find_warnings(tally);
#if PROF_WITH_VIEWS || PROF_WITH_EXPORTS
    prof_choose_times(tally);
#endif
    if (tally->samples || tally->filter->may_choose_no_sample)
        return PROF_OK;
    if (!prof_is_of_all_time(tally))
        prof_put_why_none(out, tally);
    /* The task may have run all the same. */
    if (tally->warnings.texts[PROF_WARNING_CLOCK][0] && !tally->filter->task_may_be_absent)
        prof_put_note(out, "%s", tally->warnings.texts[PROF_WARNING_CLOCK]);
    return PROF_ERROR_NO_SAMPLES;
}

enum prof_status prof_run_view(const struct prof_report *report, const struct prof_filter *filter,
                               prof_view *view, const void *options)
{
    if (filter->cpu != PROF_ALL_CPUS && filter->cpu >= report->profile->cpu_count)
        return PROF_ERROR_CPU; /* no command lets that through */
    if (!report->profile->number)
        return PROF_ERROR_NO_SAMPLES;

    size_t mark = prof_arena_mark(report->arena);
    for (uint32_t halvings = 0; halvings < 32; halvings++) {
        struct prof_tally *tally = prof_alloc(report->arena, 1, sizeof *tally);
        if (!tally)
            break;
        tally->profile = report->profile;
        tally->kind = &report->profile->kinds[PROF_KIND_TIME];
        tally->filter = filter;
        tally->arena = report->arena;
        enum prof_status status = fill_tally(tally, report->out, halvings);
        if (status == PROF_OK)
            status = view(tally, report->out, options);
        prof_arena_release(report->arena, mark);
        if (status != PROF_ERROR_MEMORY)
            return status;
    }
    return prof_put_error(report->out, PROF_ERROR_MEMORY,
                          "%s%sthe profiler's block is too small for this report",
                          PROF_COMMAND_ARGS(filter));
}
