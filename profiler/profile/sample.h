/* The layout of a sample, which no other file knows.
 *
 * An array holds one CPU's samples of one kind, all of the same size:
 *
 *     [ header | the innermost pc | room for `depth` callers | struct prof_weight ]
 *
 * A tick lacks the last part, and weighs 1. A sample of a weighted kind is the sum of all events
 * with its task and stack, so it has no time. */
#ifndef PROF_PROFILE_SAMPLE_H
#define PROF_PROFILE_SAMPLE_H

#include "profiler/unwind/unwind.h"

/* The header, from the low bits: callers, enum prof_stack_end, the task's index, whether interrupts
 * were off, the time. */
#define PROF_HEADER_CALLERS_MASK 0x7FU
#define PROF_HEADER_END_SHIFT 7
#define PROF_HEADER_END_MASK 3U
#define PROF_HEADER_TASK_SHIFT 9
#define PROF_MAX_TASKS 0x800U
#define PROF_HEADER_IRQOFF (1U << 20)
#define PROF_HEADER_TIME_SHIFT 21
#define PROF_TIME_UNIT_SHIFT 8 /* time is kept in units of 256 cycles: 4 days at 3 GHz */

struct prof_sample {
    uint64_t header;
    uint64_t pcs[]; /* innermost first */
};

struct prof_weight {
    uint64_t amount; /* in the kind's unit */
    uint32_t events;
    uint32_t unfinished; /* waits that had not ended */
};

/* In bytes. */
PROF_INLINE size_t prof_sample_size(uint32_t depth, bool is_weighted)
{
    return sizeof(struct prof_sample) + (1 + (size_t)depth) * sizeof(uint64_t) +
           (is_weighted ? sizeof(struct prof_weight) : 0);
}

/* The sample that lies `bytes` further on. */
PROF_INLINE struct prof_sample *prof_sample_after(const struct prof_sample *sample, size_t bytes)
{
    return (struct prof_sample *)((uintptr_t)sample + bytes);
}

/* Of a weighted kind only. */
PROF_INLINE struct prof_weight *prof_sample_weight(const struct prof_sample *sample, uint32_t depth)
{
    return (void *)prof_sample_after(sample, prof_sample_size(depth, false));
}

PROF_INLINE uint32_t prof_sample_pc_count(const struct prof_sample *sample)
{
    return 1 + (uint32_t)(sample->header & PROF_HEADER_CALLERS_MASK);
}

PROF_INLINE enum prof_stack_end prof_sample_end(const struct prof_sample *sample)
{
    return (enum prof_stack_end)(sample->header >> PROF_HEADER_END_SHIFT & PROF_HEADER_END_MASK);
}

/* An index into its CPU's table of tasks. */
PROF_INLINE uint32_t prof_sample_task(const struct prof_sample *sample)
{
    return (uint32_t)(sample->header >> PROF_HEADER_TASK_SHIFT & (PROF_MAX_TASKS - 1));
}

PROF_INLINE bool prof_sample_is_irqoff(const struct prof_sample *sample)
{
    return sample->header & PROF_HEADER_IRQOFF;
}

/* In cycles since the profile started, pauses included. It is stored with a sign, since one CPU's
 * clock may lag behind the one that started the profile; such a time is 0. */
PROF_INLINE uint64_t prof_sample_time(const struct prof_sample *sample)
{
    if ((int64_t)sample->header < 0)
        return 0;
    return sample->header >> PROF_HEADER_TIME_SHIFT << PROF_TIME_UNIT_SHIFT;
}

/* Equal for two samples of the same task, number of pcs and end. */
PROF_INLINE uint32_t prof_sample_shape(const struct prof_sample *sample)
{
    return (uint32_t)(sample->header & (PROF_HEADER_IRQOFF - 1));
}

/* A sample is written by this, and then by any of the next three, once each. */
PROF_INLINE void prof_sample_begin(struct prof_sample *sample, uint64_t time)
{
    sample->header = time >> PROF_TIME_UNIT_SHIFT << PROF_HEADER_TIME_SHIFT;
}

PROF_INLINE void prof_sample_set_task(struct prof_sample *sample, uint64_t task)
{
    sample->header |= task << PROF_HEADER_TASK_SHIFT;
}

PROF_INLINE void prof_sample_set_irqoff(struct prof_sample *sample)
{
    sample->header |= PROF_HEADER_IRQOFF;
}

PROF_INLINE void prof_sample_set_walk(struct prof_sample *sample, struct prof_walk walk)
{
    sample->header |= walk.callers | (uint32_t)walk.end << PROF_HEADER_END_SHIFT;
}

PROF_INLINE void prof_sample_replace_walk(struct prof_sample *sample, struct prof_walk walk)
{
    sample->header = sample->header >> PROF_HEADER_TASK_SHIFT << PROF_HEADER_TASK_SHIFT;
    prof_sample_set_walk(sample, walk);
}

#endif
