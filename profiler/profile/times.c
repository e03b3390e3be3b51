/* While the samples are sound, each stands for the same time. But ticks are lost unevenly: plain
 * emulation can lose six times as many on a busy CPU as on an idle one. So then, where the port
 * reports task switches, each task's samples share that task's own time by the clock.
 *
 * A brief task may have no sample to take its time, so a CPU's brief tasks share theirs. */
#include "profiler/profile/times.h"

#include "profiler/profile/stack.h"

#define PROF_NEGLIGIBLE_MISSED_PERCENT 1
#define PROF_BRIEF_TASK_SAMPLES 20

uint64_t prof_cpu_ns(const struct prof_tally *tally, uint32_t cpu_count, uint64_t own_cycles)
{
    return prof_sub_saturating(tally->duration_ns * cpu_count,
                               prof_scale(tally->duration_ns, own_cycles, tally->profile->cycles));
}

/* By the clock, since judging by its samples would be biased. */
static bool task_is_brief(const struct prof_tally *tally, const struct prof_cpu_tally *counts,
                          uint32_t task)
{
    return task != PROF_TASK_IDLE &&
           prof_scale(counts->cpu->tasks[task].cycles, (uint64_t)counts->quota + counts->idle_quota,
                      tally->profile->cycles) < PROF_BRIEF_TASK_SAMPLES;
}

static struct prof_ns_per_sample task_by_clock(const struct prof_tally *tally,
                                               const struct prof_cpu_tally *counts, uint32_t task)
{
    return (struct prof_ns_per_sample){
        counts->tasks[task].weight,
        prof_cycles_to_ns(&tally->profile->clock, counts->cpu->tasks[task].cycles)};
}

void prof_choose_times(struct prof_tally *tally)
{
    tally->uses_task_times = tally->profile->clock.hz && !tally->filter->since &&
                             !tally->lacks_task_times &&
                             (tally->worst_missed > PROF_NEGLIGIBLE_MISSED_PERCENT * 100 ||
                              tally->warnings.texts[PROF_WARNING_CLOCK][0]);
    for (uint32_t cpu = 0; tally->uses_task_times && cpu < tally->profile->cpu_count; cpu++) {
        struct prof_cpu_tally *counts = &tally->cpus[cpu];
        for (uint32_t task = 0; counts->cpu && task < counts->cpu->task_capacity; task++) {
            if (counts->tasks[task].chosen && task_is_brief(tally, counts, task)) {
                struct prof_ns_per_sample own = task_by_clock(tally, counts, task);
                counts->brief_tasks.samples += own.samples;
                counts->brief_tasks.ns += own.ns;
            }
        }
    }
}

uint64_t prof_task_ns_parts(const struct prof_tally *tally, uint32_t cpu, uint32_t task,
                            uint64_t samples)
{
    const struct prof_cpu_tally *counts = &tally->cpus[cpu];
    struct prof_ns_per_sample rate = {tally->looked_at, prof_all_ns(tally)};
    if (tally->uses_task_times)
        rate = task_is_brief(tally, counts, task) ? counts->brief_tasks
                                                  : task_by_clock(tally, counts, task);
    return prof_scale(rate.ns, samples * PROF_NS_PARTS, rate.samples);
}

static bool add_up_by_task(const struct prof_tally *tally, struct prof_function_ns *times)
{
    struct prof_stack *stack = prof_stacks_start(tally);
    if (!stack)
        return false;
    while (prof_stacks_next(stack)) {
        const struct prof_sample *sample = stack->cursor.sample;
        uint64_t parts =
            prof_task_ns_parts(tally, stack->cursor.cpu, prof_sample_task(sample), stack->weight);
        times[stack->frames[0]->function->index].self += parts;
        for (uint32_t level = 0; level < stack->count; level++)
            prof_add_once(&times[stack->frames[level]->function->index].total, sample, parts);
    }
    return true;
}

const struct prof_function_ns *prof_time_functions(const struct prof_tally *tally)
{
    struct prof_function_ns *times =
        prof_alloc(tally->arena, tally->function_hash.count, sizeof *times);
    if (!times || (tally->uses_task_times && !add_up_by_task(tally, times)))
        return NULL;
    struct prof_ns_per_sample rate = {tally->looked_at, prof_all_ns(tally)};
    if (prof_is_weighted(tally))
        rate = (struct prof_ns_per_sample){1, 1};
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        struct prof_function_ns *time = &times[at->index];
        if (tally->uses_task_times) {
            time->self = prof_whole_ns(time->self);
            time->total.weight = prof_whole_ns(time->total.weight);
        } else {
            time->self = prof_scale(rate.ns, at->self, rate.samples);
            time->total.weight = prof_scale(rate.ns, at->total.weight, rate.samples);
        }
    }
    return times;
}
