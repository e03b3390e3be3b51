/* The layout of a sample, which no other file knows.
 *
 * An array holds one CPU's samples of one kind, all of the same size:
 *
 *     [ header | the interrupted pc | room for `depth` callers | weight ]
 *
 * Only a weighted kind has the last word. A tick has none, and weighs 1. */
#ifndef PROF_PROFILE_SAMPLE_H
#define PROF_PROFILE_SAMPLE_H

#include "profiler/unwind/unwind.h"

/* The header, from the low bits: callers, enum prof_stack_end, the task's index, the time. */
#define PROF_HEADER_CALLERS_MASK 0x7FU
#define PROF_HEADER_END_SHIFT 7
#define PROF_HEADER_END_MASK 3U
#define PROF_HEADER_TASK_SHIFT 9
#define PROF_MAX_TASKS 0x800U
#define PROF_HEADER_TIME_SHIFT 20
#define PROF_TIME_UNIT_SHIFT 8 /* time is kept in units of 256 cycles: 8 days at 3 GHz */

struct prof_sample {
    uint64_t header;
    uint64_t pcs[]; /* innermost first */
};

/* In bytes. */
PROF_INLINE size_t prof_sample_size(uint32_t depth, bool is_weighted)
{
    return sizeof(struct prof_sample) + (1 + (size_t)depth + is_weighted) * sizeof(uint64_t);
}

/* The sample that lies `bytes` further on. */
PROF_INLINE struct prof_sample *prof_sample_after(const struct prof_sample *sample, size_t bytes)
{
    return (struct prof_sample *)((uintptr_t)sample + bytes);
}

/* Of a weighted kind only. */
PROF_INLINE uint64_t *prof_sample_weight(const struct prof_sample *sample, uint32_t depth)
{
    return (uint64_t *)&sample->pcs[1 + depth];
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
    return (uint32_t)(sample->header & (((uint64_t)1 << PROF_HEADER_TIME_SHIFT) - 1));
}

/* A sample is written by these three, in this order. The last may be left out: no callers. */
PROF_INLINE void prof_sample_begin(struct prof_sample *sample, uint64_t time)
{
    sample->header = time >> PROF_TIME_UNIT_SHIFT << PROF_HEADER_TIME_SHIFT;
}

PROF_INLINE void prof_sample_set_task(struct prof_sample *sample, uint64_t task)
{
    sample->header |= task << PROF_HEADER_TASK_SHIFT;
}

PROF_INLINE void prof_sample_set_walk(struct prof_sample *sample, struct prof_walk walk)
{
    sample->header |= walk.callers | (uint32_t)walk.end << PROF_HEADER_END_SHIFT;
}

#endif
