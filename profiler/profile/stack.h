/* Samples as stacks of named frames. Every view and export sees stacks through this iterator, in
 * which a pc in inlined code yields one frame for each function that it lies in:
 *
 *     struct prof_stack *stack = prof_stacks_start(tally);
 *     while (prof_stacks_next(stack))
 *         ... stack->frames[0]->function ... */
#ifndef PROF_PROFILE_STACK_H
#define PROF_PROFILE_STACK_H

#include "profiler/profile/cursor.h"

#define PROF_TRUNCATED "[truncated]"

struct prof_stack {
    struct prof_cursor cursor;
    uint64_t weight;
    uint32_t count;  /* of the frames */
    uint32_t levels; /* one more if the stack was cut: [truncated] is then its outermost level */
    const struct prof_frame *frames[]; /* innermost first; NULL for [truncated] */
};

/* The most levels that a stack of this tally can have. */
PROF_INLINE uint32_t prof_most_levels(const struct prof_tally *tally)
{
    return (tally->profile->depth + 1) * (tally->most_inlined + 1) + 1;
}

/* NULL if scratch memory has run out. */
struct prof_stack *prof_stacks_start(const struct prof_tally *tally);

/* Moves to the next sample, the first at the start. False at the end. */
bool prof_stacks_next(struct prof_stack *stack);

/* Shows another of the tally's samples, for a reader that has put them in an order of its own. */
void prof_stack_resolve(struct prof_stack *stack, const struct prof_sample *sample);

/* NULL for [truncated]. */
PROF_INLINE const struct prof_function *prof_function_at(const struct prof_stack *stack,
                                                         uint32_t level)
{
    return stack->frames[level] ? stack->frames[level]->function : NULL;
}

/* The source line that one of a place's frames stands at. Its file is NULL if there is none. */
struct prof_line prof_frame_line(const struct prof_place *place, const struct prof_frame *frame);

#endif
