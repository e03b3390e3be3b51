#include "profiler/profile/counters.h"

const char *const prof_preset_names[] = {"icache", "dcache", "cache", "branch",
                                         "stalls", "off",    NULL};

const enum prof_event prof_preset_events[PROF_PRESET_OFF][PROF_COUNTERS] = {
    [PROF_PRESET_ICACHE] = {PROF_EVENT_CYCLES, PROF_EVENT_INSTRUCTIONS, PROF_EVENT_ICACHE_MISSES,
                            PROF_EVENT_ITLB_MISSES, PROF_EVENT_INSTRUCTION_STALLS},
    [PROF_PRESET_DCACHE] = {PROF_EVENT_CYCLES, PROF_EVENT_DCACHE_ACCESSES, PROF_EVENT_DCACHE_MISSES,
                            PROF_EVENT_STORE_BUFFER_FULL, PROF_EVENT_DTLB_MISSES},
    [PROF_PRESET_CACHE] = {PROF_EVENT_CYCLES, PROF_EVENT_DCACHE_MISSES, PROF_EVENT_WRITE_BACKS,
                           PROF_EVENT_ICACHE_MISSES, PROF_EVENT_INSTRUCTIONS},
    [PROF_PRESET_BRANCH] = {PROF_EVENT_CYCLES, PROF_EVENT_BRANCHES, PROF_EVENT_BRANCH_MISSES,
                            PROF_EVENT_TAKEN_BRANCHES, PROF_EVENT_INSTRUCTIONS},
    [PROF_PRESET_STALLS] = {PROF_EVENT_CYCLES, PROF_EVENT_INSTRUCTION_STALLS,
                            PROF_EVENT_DATA_STALLS, PROF_EVENT_BRANCH_MISSES,
                            PROF_EVENT_STORE_BUFFER_STALLS},
};

const char *const prof_event_names[PROF_EVENT_KINDS] = {
    [PROF_EVENT_CYCLES] = "cycles",
    [PROF_EVENT_INSTRUCTIONS] = "instructions",
    [PROF_EVENT_ICACHE_MISSES] = "icache-misses",
    [PROF_EVENT_ITLB_MISSES] = "itlb-misses",
    [PROF_EVENT_INSTRUCTION_STALLS] = "instruction-stalls",
    [PROF_EVENT_DCACHE_ACCESSES] = "dcache-accesses",
    [PROF_EVENT_DCACHE_MISSES] = "dcache-misses",
    [PROF_EVENT_DTLB_MISSES] = "dtlb-misses",
    [PROF_EVENT_WRITE_BACKS] = "write-backs",
    [PROF_EVENT_DATA_STALLS] = "data-stalls",
    [PROF_EVENT_STORE_BUFFER_FULL] = "store-buffer-full",
    [PROF_EVENT_STORE_BUFFER_STALLS] = "store-buffer-stalls",
    [PROF_EVENT_BRANCHES] = "branches",
    [PROF_EVENT_BRANCH_MISSES] = "branch-misses",
    [PROF_EVENT_TAKEN_BRANCHES] = "taken-branches",
};
