#include "profiler/report/cursor.h"

static void enter_cpu(struct prof_cursor *cursor, uint32_t cpu)
{
    const struct prof_recorder *recorder = &prof_recorders[cpu];
    cursor->cpu = cpu;
    cursor->wanted = cursor->tally->cpus[cpu].quota;
    cursor->slots_left = (uint32_t)prof_samples_kept(recorder);
    cursor->next_slot = recorder->slots;
}

void prof_cursor_start(struct prof_cursor *cursor, const struct prof_tally *tally)
{
    cursor->tally = tally;
    cursor->slot = NULL;
    cursor->certain = 0;
    cursor->slot_words = prof_session.depth + 2;
    cursor->unfiltered = false;
    cursor->random = 1;
    enter_cpu(cursor, 0);
}

bool prof_cursor_search(struct prof_cursor *cursor)
{
    for (;;) {
        while (PROF_UNLIKELY(cursor->wanted == 0)) {
            if (cursor->cpu + 1 >= prof_recorder_count)
                return false;
            enter_cpu(cursor, cursor->cpu + 1);
        }
        const uint64_t *slot = cursor->next_slot;
        cursor->next_slot += cursor->slot_words;

        /* Selection sampling: every choice of `wanted` slots among those left is as likely. */
        uint32_t left = cursor->slots_left--;
        if (PROF_UNLIKELY(cursor->wanted < left) &&
            prof_random_below(&cursor->random, left) >= cursor->wanted)
            continue;
        cursor->wanted--;

        const struct prof_tally *tally = cursor->tally;
        if ((tally->cpus[cursor->cpu].tasks[prof_sample_task_row(slot)].chosen &&
             prof_sample_time(slot) >= tally->filter->since) ||
            cursor->unfiltered) {
            cursor->slot = slot;
            if (cursor->wanted == cursor->slots_left && !tally->filter->task.length &&
                !tally->filter->since) {
                cursor->certain = cursor->wanted;
                cursor->wanted = 0;
            }
            return true;
        }
    }
}
