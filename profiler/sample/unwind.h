/* From an interrupted context to its callers. Legal in an NMI: it reads only the stacks that
 * the context bounds, the images' tables and their code. */
#ifndef PROF_SAMPLE_UNWIND_H
#define PROF_SAMPLE_UNWIND_H

#include "profiler/include/tickprof_port.h"

enum prof_stack_end {
    PROF_STACK_COMPLETE, /* it reached the outermost frame */
    PROF_STACK_TOO_DEEP, /* there are more callers than were asked for */
    PROF_STACK_LOST      /* it could not be followed */
};

struct prof_walk {
    uint32_t callers;
    enum prof_stack_end end;
};

/* One CPU's memory of recent lookups. All zero bytes make an empty one. */
struct prof_unwind_cache {
    void *entries; /* aligned to 16 */
    size_t size;   /* in bytes: a power of two, at least 256 */
};

/* Writes up to `depth` callers, innermost first, as the words of profiler/sample/frame.h. */
struct prof_walk prof_unwind(const struct prof_context *context,
                             const struct prof_unwind_cache *cache, uint64_t *callers,
                             uint32_t depth);

#endif
