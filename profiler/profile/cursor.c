#include "profiler/profile/cursor.h"

#include "profiler/base/config.h"

static void enter_cpu(struct prof_cursor *cursor, uint32_t cpu)
{
    cursor->cpu = cpu;
    const struct prof_cpu_tally *counts = &cursor->tally->cpus[cpu];
    cursor->wanted = counts->quota;
    cursor->idle = counts->cpu && !cursor->unfiltered && prof_is_of_all_time(cursor->tally) &&
                           counts->tasks[PROF_TASK_IDLE].chosen
                       ? counts->idle_in_window
                       : 0;
    cursor->left = (uint32_t)prof_samples_kept(cursor->tally->kind, cpu);
    cursor->next = cursor->tally->kind->arrays[cpu].samples;
}

void prof_cursor_start(struct prof_cursor *cursor, const struct prof_tally *tally)
{
    *cursor = (struct prof_cursor){
        .tally = tally,
        .sample_size = prof_sample_size(tally->profile->depth, prof_is_weighted(tally)),
        .random = 1};
    enter_cpu(cursor, 0);
}

#if PROF_WITH_VIEWS || PROF_WITH_EXPORTS
void prof_cursor_start_unfiltered(struct prof_cursor *cursor, const struct prof_tally *tally)
{
    prof_cursor_start(cursor, tally);
    cursor->unfiltered = true;
    cursor->idle = 0;
}
#endif

bool prof_cursor_search(struct prof_cursor *cursor)
{
    const struct prof_tally *tally = cursor->tally;
    for (;;) {
        while (PROF_UNLIKELY(cursor->wanted == 0)) {
            if (cursor->idle) {
                cursor->sample = (const struct prof_sample *)tally->cpus[cursor->cpu].idle_sample;
                cursor->count = cursor->idle;
                cursor->idle = 0;
                return true;
            }
            if (cursor->cpu + 1 >= tally->profile->cpu_count)
                return false;
            enter_cpu(cursor, cursor->cpu + 1);
        }
        const struct prof_sample *sample = cursor->next;
        cursor->next = prof_sample_after(sample, cursor->sample_size);

        /* Selection sampling: every choice of `wanted` samples among those left is as likely. */
        uint32_t left = cursor->left--;
        if (PROF_UNLIKELY(cursor->wanted < left) &&
            prof_random_below(&cursor->random, left) >= cursor->wanted)
            continue;
        cursor->wanted--;

        if (prof_is_chosen(tally, cursor->cpu, sample) || cursor->unfiltered) {
            cursor->sample = sample;
            cursor->count = 1;
            if (cursor->wanted == cursor->left && !tally->filter->task.length &&
                !tally->filter->since && prof_is_of_all_time(tally)) {
                cursor->certain = cursor->wanted;
                cursor->wanted = 0;
            }
            return true;
        }
    }
}
