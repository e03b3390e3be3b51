/* The distinct samples of a tally: those of one CPU and task, with the same frames, as one. */
#ifndef PROF_EXPORT_STACKS_H
#define PROF_EXPORT_STACKS_H

#include "profiler/report/tally.h"

struct prof_stack {
    struct prof_entry entry;
    struct prof_stack *next;
    const uint64_t *slot; /* one of the samples */
    uint32_t cpu;
    uint32_t samples;
};

/* The first; the rest follow through `next`. NULL if scratch memory has run out. */
const struct prof_stack *prof_distinct_stacks(const struct prof_tally *tally);

#endif
