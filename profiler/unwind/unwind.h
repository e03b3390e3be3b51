/* From an interrupted context to its callers. Legal in an NMI: it reads only the stacks that
 * the context bounds and the images' tables. */
#ifndef PROF_UNWIND_UNWIND_H
#define PROF_UNWIND_UNWIND_H

#include "profiler/image/map.h"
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

/* The frame that a walk has reached. */
struct prof_unwind_position {
    uint64_t rsp, rbp;
    uint64_t high; /* the end of the stack that holds rsp */
    uint64_t *callers_end;
    int64_t place; /* of this frame among the callers, counted from their end: the last is -1 */
};

/* A walk in progress, which is kept off the tick's small stack. It needs no initial value.
 * After a walk that was lost, `at` tells where. */
struct prof_unwind_state {
    struct prof_unwind_position at;
    uint64_t pc;
    uint64_t highest_rbp; /* of a frame that fits below `high` */
    uint64_t lowest;      /* the lowest rsp so far on the task's stack */
    uint64_t r10, r11;
    const struct prof_context *context;
    size_t depth;
};

/* One CPU's memory of recent lookups in a map. */
struct prof_unwind_cache {
    const struct prof_image_map *map;
    void *entries; /* aligned to 16 */
    size_t size;   /* in bytes: a power of two, at least 256 */
    uint32_t evictions;
    bool lacked_bounds; /* a walk was given no stack */
    struct prof_unwind_state state;
};

/* Call it before the first walk, and after each change of the map. */
void prof_unwind_cache_clear(struct prof_unwind_cache *cache);

/* Writes up to `depth` callers, innermost first, as pcs. */
struct prof_walk prof_unwind(struct prof_unwind_cache *cache, const struct prof_context *context,
                             uint64_t *callers, size_t depth);

#endif
