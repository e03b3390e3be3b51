#include "profiler/host/plugin/core.h"

#include <stdlib.h>

#define NO_LINE UINT64_MAX

enum {
    PAGE_SIZE = 4096
};

static const struct prof_cache_shape itlb_shape = {128 * PAGE_SIZE, 8, PAGE_SIZE};
static const struct prof_cache_shape dtlb_shape = {64 * PAGE_SIZE, 4, PAGE_SIZE};

struct core *core_create(uint64_t *events, struct prof_cache_shape icache,
                         struct prof_cache_shape dcache)
{
    struct core *core = calloc(1, sizeof *core);
    if (!core)
        return NULL;
    core->events = events;
    core->fetched_line = NO_LINE;
    if (cache_create(&core->icache, icache) && cache_create(&core->dcache, dcache) &&
        cache_create(&core->itlb, itlb_shape) && cache_create(&core->dtlb, dtlb_shape))
        return core;
    core_destroy(core);
    return NULL;
}

void core_destroy(struct core *core)
{
    cache_destroy(&core->icache);
    cache_destroy(&core->dcache);
    cache_destroy(&core->itlb);
    cache_destroy(&core->dtlb);
    free(core);
}

static void stall(struct core *core, enum prof_event cause, uint64_t cycles)
{
    core->events[cause] += cycles;
    core->events[PROF_EVENT_CYCLES] += cycles;
}

static void finish_branch(struct core *core, uint64_t next)
{
    const struct instruction *branch = &core->current;
    bool is_indirect = branch->kind == INSTRUCTION_INDIRECT;
    bool is_taken = is_indirect || next != branch->address + branch->size;
    core->events[PROF_EVENT_BRANCHES]++;
    core->events[PROF_EVENT_TAKEN_BRANCHES] += is_taken;
    if (is_indirect ? predict_target(&core->predictor, branch->address, next)
                    : predict_direction(&core->predictor, branch->address, is_taken))
        return;
    core->events[PROF_EVENT_BRANCH_MISSES]++;
    core->events[PROF_EVENT_CYCLES] += BRANCH_MISS_CYCLES;
}

static void flush_tlbs(struct core *core)
{
    cache_clear(&core->itlb);
    cache_clear(&core->dtlb);
    core->fetched_line = NO_LINE;
}

static void fetch(struct core *core, uint64_t address, uint32_t size)
{
    uint64_t first = address >> core->icache.line_shift;
    uint64_t last = (address + size - 1) >> core->icache.line_shift;
    if (first == core->fetched_line && last == first)
        return;
    core->fetched_line = last;
    if (cache_access(&core->itlb, address, size, false).misses) {
        core->events[PROF_EVENT_ITLB_MISSES]++;
        stall(core, PROF_EVENT_INSTRUCTION_STALLS, TLB_MISS_CYCLES);
    }
    if (cache_access(&core->icache, address, size, false).misses) {
        core->events[PROF_EVENT_ICACHE_MISSES]++;
        stall(core, PROF_EVENT_INSTRUCTION_STALLS, CACHE_MISS_CYCLES);
    }
}

void core_finish(struct core *core, uint64_t next)
{
    if (core->current.kind == INSTRUCTION_LOADS_CR3)
        flush_tlbs(core);
    else if (core->current.kind == INSTRUCTION_CONDITIONAL ||
             core->current.kind == INSTRUCTION_INDIRECT)
        finish_branch(core, next);
    core->current.kind = INSTRUCTION_PLAIN;
}

void core_execute(struct core *core, struct instruction instruction)
{
    core_finish(core, instruction.address);
    core->current = instruction;
    core->operand.end = 0;
    core->events[PROF_EVENT_INSTRUCTIONS]++;
    core->events[PROF_EVENT_CYCLES]++;
    fetch(core, instruction.address, instruction.size);
}

/* Stores leave in order, one a cycle at best. The CPU waits only when all entries are taken. */
static void buffer_store(struct core *core)
{
    uint64_t previous_done = core->store_done[core->newest_store];
    core->newest_store = (core->newest_store + 1) % STORE_BUFFER_ENTRIES;
    uint64_t *done = &core->store_done[core->newest_store];
    if (*done > core->events[PROF_EVENT_CYCLES]) {
        core->events[PROF_EVENT_STORE_BUFFER_FULL]++;
        stall(core, PROF_EVENT_STORE_BUFFER_STALLS, *done - core->events[PROF_EVENT_CYCLES]);
    }
    uint64_t now = core->events[PROF_EVENT_CYCLES];
    *done = (previous_done > now ? previous_done : now) + 1;
}

/* The halves of a vector are one access, and so are the load and the store of `add [x], 1`.
 * The rounds of a `rep` are not, though newer QEMUs run them as one instruction. */
static void join_operand(struct core *core, uint64_t address, uint32_t size)
{
    struct operand *operand = &core->operand;
    if (!operand->end || core->current.kind == INSTRUCTION_REPEATS || address < operand->start ||
        address > operand->end) {
        *operand = (struct operand){.start = address};
        core->events[PROF_EVENT_DCACHE_ACCESSES]++;
    }
    if (address + size > operand->end)
        operand->end = address + size;
}

void core_access(struct core *core, uint64_t address, uint32_t size, bool is_store)
{
    struct operand *operand = &core->operand;
    join_operand(core, address, size);
    if (cache_access(&core->dtlb, address, size, false).misses) {
        core->events[PROF_EVENT_DTLB_MISSES]++;
        stall(core, PROF_EVENT_DATA_STALLS, TLB_MISS_CYCLES);
    }
    if (is_store && !operand->is_stored) {
        operand->is_stored = true;
        buffer_store(core);
    }
    struct cache_result result = cache_access(&core->dcache, address, size, is_store);
    core->events[PROF_EVENT_WRITE_BACKS] += result.write_backs;
    if (!result.misses || operand->has_missed)
        return;
    operand->has_missed = true;
    core->events[PROF_EVENT_DCACHE_MISSES]++;
    if (is_store)
        core->store_done[core->newest_store] += CACHE_MISS_CYCLES;
    else
        stall(core, PROF_EVENT_DATA_STALLS, CACHE_MISS_CYCLES);
}
