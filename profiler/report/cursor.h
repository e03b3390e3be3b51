/* Steps through a tally's samples, CPU by CPU: the same samples in the same order every time.
 * That is the order of time, unless the CPU's array has filled. */
#ifndef PROF_REPORT_CURSOR_H
#define PROF_REPORT_CURSOR_H

#include "profiler/core/numbers.h"
#include "profiler/report/tally.h"

struct prof_cursor {
    const struct prof_tally *tally;
    const uint64_t *slot; /* the current sample */
    uint32_t cpu;
    /* Set it after the start to get all tasks and times too, whose frames may have no site. */
    bool unfiltered;

    uint32_t slots_left, wanted;
    uint32_t certain; /* slots ahead that are all wanted; the two counts above leave them out */
    const uint64_t *next_slot;
    uint64_t slot_words;
    uint64_t random;
};

void prof_cursor_start(struct prof_cursor *cursor, const struct prof_tally *tally);

bool prof_cursor_search(struct prof_cursor *cursor);

/* Moves to the next sample, the first at the start. False at the end. */
PROF_INLINE bool prof_cursor_next(struct prof_cursor *cursor)
{
    if (PROF_UNLIKELY(cursor->certain == 0))
        return prof_cursor_search(cursor);
    cursor->certain--;
    cursor->slot = cursor->next_slot;
    cursor->next_slot += cursor->slot_words;
    return true;
}

/* The words of profiler/sample/frame.h, innermost first. Idle has one frame. */
PROF_INLINE const uint64_t *prof_sample_frames(const uint64_t *slot)
{
    return slot + 1;
}

PROF_INLINE uint32_t prof_sample_frame_count(const uint64_t *slot)
{
    return 1 + (uint32_t)(slot[0] & PROF_HEADER_CALLERS_MASK);
}

PROF_INLINE enum prof_stack_end prof_sample_end(const uint64_t *slot)
{
    return (enum prof_stack_end)(slot[0] >> PROF_HEADER_END_SHIFT & PROF_HEADER_END_MASK);
}

/* An index into its CPU's `rows`. */
PROF_INLINE uint32_t prof_sample_task_row(const uint64_t *slot)
{
    return (uint32_t)(slot[0] >> PROF_HEADER_TASK_SHIFT & PROF_HEADER_TASK_MASK);
}

/* In cycles since the profile started, pauses included. */
PROF_INLINE uint64_t prof_sample_time(const uint64_t *slot)
{
    return slot[0] >> PROF_HEADER_TIME_SHIFT << PROF_TIME_UNIT_SHIFT;
}

PROF_INLINE const struct prof_task_row *prof_cursor_task(const struct prof_cursor *cursor)
{
    return &prof_recorders[cursor->cpu].rows[prof_sample_task_row(cursor->slot)];
}

#endif
