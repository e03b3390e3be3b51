/* Steps through a tally's samples, CPU by CPU: the same samples in the same order every time.
 * That is the order of time, unless the CPU's array has filled. After them comes one sample that
 * stands for all of that CPU's idle ticks. */
#ifndef PROF_PROFILE_CURSOR_H
#define PROF_PROFILE_CURSOR_H

#include "profiler/profile/tally.h"

struct prof_cursor {
    const struct prof_tally *tally;
    const struct prof_sample *sample; /* the current one */
    uint32_t count;                   /* of the samples that it stands for */
    uint32_t cpu;
    bool unfiltered;

    uint32_t left, wanted; /* of this CPU's samples */
    uint32_t idle;         /* ticks of this CPU's that are still to come */
    uint32_t certain;      /* samples ahead that are all wanted; the two above leave them out */
    const struct prof_sample *next;
    size_t sample_size;
    uint64_t random;
};

void prof_cursor_start(struct prof_cursor *cursor, const struct prof_tally *tally);
/* For the stored samples of all tasks and times, and no idle one. Their pcs may have no location.
 */
void prof_cursor_start_unfiltered(struct prof_cursor *cursor, const struct prof_tally *tally);
bool prof_cursor_search(struct prof_cursor *cursor);

/* Moves to the next sample, the first at the start. False at the end. */
PROF_INLINE bool prof_cursor_next(struct prof_cursor *cursor)
{
    if (PROF_UNLIKELY(cursor->certain == 0))
        return prof_cursor_search(cursor);
    cursor->certain--;
    cursor->sample = cursor->next;
    cursor->next = prof_sample_after(cursor->next, cursor->sample_size);
    return true;
}

PROF_INLINE uint64_t prof_cursor_weight(const struct prof_cursor *cursor)
{
    const struct prof_tally *tally = cursor->tally;
    return prof_is_weighted(tally)
               ? prof_sample_weight(cursor->sample, tally->profile->depth)->amount
               : cursor->count;
}

#endif
