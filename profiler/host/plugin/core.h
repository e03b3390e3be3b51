/* One simulated CPU: in order, one instruction a cycle, and a fixed stall for each kind of miss.
 * It knows nothing of QEMU. docs/counters.md describes it to users. */
#ifndef PLUGIN_CORE_H
#define PLUGIN_CORE_H

#include "profiler/host/plugin/cache.h"
#include "profiler/host/plugin/instruction.h"
#include "profiler/host/plugin/predictor.h"

enum {
    CACHE_MISS_CYCLES = 12,
    TLB_MISS_CYCLES = 20,
    BRANCH_MISS_CYCLES = 15,
    STORE_BUFFER_ENTRIES = 8
};

/* The bytes of one memory operand, which QEMU may report in pieces. */
struct operand {
    uint64_t start, end;
    bool has_missed, is_stored;
};

struct core {
    uint64_t *events; /* by enum prof_event */
    struct instruction current;
    uint64_t fetched_line; /* the instruction cache's most recent */
    struct operand operand;
    struct cache icache, dcache, itlb, dtlb;

    /* The cycle at which each of the last stores leaves the buffer. */
    uint64_t store_done[STORE_BUFFER_ENTRIES];
    uint32_t newest_store;

    struct predictor predictor;
};

/* It adds to `events`. NULL if there is no memory. */
struct core *core_create(uint64_t *events, struct prof_cache_shape icache,
                         struct prof_cache_shape dcache);
void core_destroy(struct core *core);

/* Call it as each instruction starts. That also tells where the one before went. */
void core_execute(struct core *core, struct instruction instruction);

/* Tells only the latter, so that a missed branch is counted before the next instruction starts. */
void core_finish(struct core *core, uint64_t next);

/* Call it for each load and store of that instruction. */
void core_access(struct core *core, uint64_t address, uint32_t size, bool is_store);

#endif
