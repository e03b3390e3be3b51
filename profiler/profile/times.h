/* The CPU time that a tally's samples stand for. It leaves out the profiler's own, and is 0 where
 * the port cannot tell the time. */
#ifndef PROF_PROFILE_TIMES_H
#define PROF_PROFILE_TIMES_H

#include "profiler/profile/tally.h"

/* Decides where the times come from. The tally has been counted, and has its warnings. */
void prof_choose_times(struct prof_tally *tally);

/* The time of `cpu_count` CPUs that together spent `own_cycles` in the tick. */
uint64_t prof_cpu_ns(const struct prof_tally *tally, uint32_t cpu_count, uint64_t own_cycles);

/* That of all the tally's CPUs. */
#define prof_all_ns(tally) prof_cpu_ns((tally), (tally)->cpu_count, (tally)->own_cycles)

/* Times are added up in this many parts of a nanosecond, so that rounding does not move the sum. */
#define PROF_NS_PARTS 256

/* The time of so many samples of one task, in those parts. */
uint64_t prof_task_ns_parts(const struct prof_tally *tally, uint32_t cpu, uint32_t task,
                            uint64_t samples);

PROF_INLINE uint64_t prof_whole_ns(uint64_t parts)
{
    return (parts + PROF_NS_PARTS / 2) / PROF_NS_PARTS;
}

struct prof_function_ns {
    uint64_t self;
    struct prof_total total;
};

/* By each function's index; of a weighted kind, the weights. NULL if scratch memory has run out. */
const struct prof_function_ns *prof_time_functions(const struct prof_tally *tally);

#endif
