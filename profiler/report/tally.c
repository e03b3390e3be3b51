/* Choosing the samples of a tally, and running a view on it. */
#include "profiler/report/tally.h"

#include "profiler/core/clock.h"
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"
#include "profiler/report/count.h"
#include "profiler/report/times.h"

static bool task_is_wanted(struct prof_text wanted, const struct prof_task_row *row)
{
    uint64_t id;
    if (wanted.length == 0 || prof_text_is(wanted, row->name))
        return true;
    return prof_text_to_number(wanted, &id) && id == row->id && id != PROF_NO_TASK_ID;
}

/* Returns how many tasks the filter chose on this CPU. */
static uint32_t choose_tasks(struct prof_cpu_tally *counts, struct prof_text wanted)
{
    uint32_t chosen = 0;
    for (uint32_t i = 0; i < counts->recorder->row_capacity; i++) {
        const struct prof_task_row *row = &counts->recorder->rows[i];
        counts->tasks[i].chosen = row->name[0] && task_is_wanted(wanted, row);
        chosen += counts->tasks[i].chosen;
    }
    return chosen;
}

static enum prof_status choose_cpus(struct prof_tally *tally)
{
    const struct prof_filter *filter = tally->filter;
    uint32_t tasks_chosen = 0;
    tally->cpus = prof_scratch(prof_recorder_count, sizeof *tally->cpus);
    if (!tally->cpus)
        return PROF_ERROR_MEMORY;

    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        if (!prof_session_covers(cpu) || (filter->cpu != PROF_ALL_CPUS && filter->cpu != cpu))
            continue;
        const struct prof_recorder *recorder = &prof_recorders[cpu];
        struct prof_cpu_tally *counts = &tally->cpus[cpu];
        counts->recorder = recorder;
        counts->tasks = prof_scratch(recorder->row_capacity, sizeof *counts->tasks);
        if (!counts->tasks)
            return PROF_ERROR_MEMORY;
        tasks_chosen += choose_tasks(counts, filter->task);
        tally->cpu_count++;
        tally->seen += prof_samples_seen(recorder);
        tally->kept += prof_samples_kept(recorder);
        tally->missed += prof_ticks_missed(recorder);
    }
    if (tally->cpu_count == 0)
        return prof_fail(PROF_ERROR_CPU, "cpu=%u was not sampled; start with Prof cpu=all",
                         filter->cpu);
    if (tasks_chosen == 0 && !filter->task_may_be_absent)
        return prof_fail(PROF_ERROR_NOT_FOUND,
                         "task=%.*s: no such name or id on these CPUs; ProfTasks lists them",
                         PROF_TEXT_ARGS(filter->task));
    return PROF_OK;
}

/* Weights each CPU by seen over kept: all give the same fraction of what they saw, which is the
 * fraction that the fullest one kept, halved `halvings` times. */
static void set_quotas(struct prof_tally *tally, uint32_t halvings)
{
    const struct prof_recorder *fullest = NULL;
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        const struct prof_recorder *recorder = tally->cpus[cpu].recorder;
        if (recorder && (!fullest || prof_samples_seen(recorder) > prof_samples_seen(fullest)))
            fullest = recorder;
    }
    for (uint32_t cpu = 0; fullest && cpu < prof_recorder_count; cpu++) {
        struct prof_cpu_tally *counts = &tally->cpus[cpu];
        if (counts->recorder)
            counts->quota = (uint32_t)prof_scale(prof_samples_seen(counts->recorder),
                                                 prof_samples_kept(fullest) >> halvings,
                                                 prof_samples_seen(fullest));
        tally->looked_at += counts->quota;
    }
}

static uint64_t profile_duration_ns(const struct prof_tally *tally)
{
    if (prof_host.tsc_hz)
        return prof_cycles_to_ns(prof_session.cycles);
    return prof_scale(tally->seen, PROF_NS_PER_SECOND,
                      (uint64_t)prof_session.rate_hz * tally->cpu_count);
}

uint64_t prof_worst_missed(const struct prof_tally *tally)
{
    uint64_t worst = 0;
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        if (tally->cpus[cpu].recorder)
            worst = prof_max(worst, prof_missed_share(tally->cpus[cpu].recorder));
    }
    return worst;
}

static enum prof_status tally_and_view(const struct prof_filter *filter, uint32_t halvings,
                                       prof_view *view, const void *options)
{
    struct prof_tally *tally = prof_scratch(1, sizeof *tally);
    if (!tally)
        return PROF_ERROR_MEMORY;
    tally->filter = filter;
    tally->short_of_memory = halvings > 0;
    enum prof_status status = choose_cpus(tally);
    if (status != PROF_OK)
        return status;
    if (tally->seen == 0)
        return PROF_ERROR_NO_SAMPLES;

    set_quotas(tally, halvings);
    tally->duration_ns = profile_duration_ns(tally);
    if (tally->looked_at == 0 || !prof_count_samples(tally))
        return PROF_ERROR_MEMORY;
#if PROF_WITH_VIEWS || PROF_WITH_EXPORTS
    prof_weigh_samples(tally);
#endif
    if (tally->samples == 0 && !filter->may_choose_no_sample)
        return PROF_ERROR_NO_SAMPLES;
    return view(tally, options);
}

enum prof_status prof_show_paused(const struct prof_filter *filter, prof_view *view,
                                  const void *options)
{
    static const struct prof_filter everything = {.cpu = PROF_ALL_CPUS};
    if (!filter)
        filter = &everything;
    if (filter->cpu != PROF_ALL_CPUS && filter->cpu >= prof_recorder_count)
        return prof_fail(PROF_ERROR_CPU, "Invalid CPU");
    if (!prof_session.number)
        return PROF_ERROR_NO_SAMPLES;

    size_t mark = prof_scratch_mark();
    for (uint32_t halvings = 0; halvings < 32; halvings++) {
        enum prof_status status = tally_and_view(filter, halvings, view, options);
        prof_scratch_release(mark);
        if (status != PROF_ERROR_MEMORY)
            return status;
    }
    return prof_fail(PROF_ERROR_MEMORY, "the profiler's block is too small for this report");
}

enum prof_status prof_show(const struct prof_filter *filter, prof_view *view, const void *options)
{
    enum prof_status status = prof_lock_and_pause();
    if (status != PROF_OK)
        return status;
    status = prof_show_paused(filter, view, options);
    if (status == PROF_ERROR_NO_SAMPLES)
        prof_print(PROF_NO_SAMPLES_MESSAGE);
    prof_resume_and_unlock();
    return status;
}
