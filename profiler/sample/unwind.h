/* From an interrupted context to its callers. Legal in an NMI: it reads only the stacks that
 * the context bounds and the images' tables. */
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

struct prof_unwind_registers {
    uint64_t frame; /* as in frame.h */
    uint64_t rsp, rbp;
    uint64_t high; /* the end of the stack that holds rsp */
};

/* A walk in progress, which is kept off the tick's small stack. It needs no initial value. */
struct prof_unwind_state {
    struct prof_unwind_registers at;
    uint64_t r10, r11;
    const struct prof_context *context;
    uint64_t *last; /* the end of the array of callers */
    int64_t place;  /* of the latest caller, counted from `last`: -1 once the array is full */
    uint32_t depth;
};

/* One CPU's memory of recent lookups. All zero bytes make an empty one. */
struct prof_unwind_cache {
    void *entries; /* aligned to 16 */
    size_t size;   /* in bytes: a power of two, at least 256 */
    struct prof_unwind_state state;
};

/* Writes up to `depth` callers, innermost first, as the words of profiler/sample/frame.h. */
struct prof_walk prof_unwind(const struct prof_context *context, struct prof_unwind_cache *cache,
                             uint64_t *callers, uint32_t depth);

#endif
