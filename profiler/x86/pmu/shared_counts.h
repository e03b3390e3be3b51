/* The memory that the QEMU plugin writes and the guest reads. */
#ifndef PROF_X86_PMU_SHARED_COUNTS_H
#define PROF_X86_PMU_SHARED_COUNTS_H

#include "profiler/include/tickprof_port.h"

/* "Tickpro" and a version, which changes with this layout and with enum prof_event. */
#define PROF_SHARED_MAGIC 0x316F72706B636954U
#define PROF_SHARED_MAX_CPUS 255

struct prof_cache_shape {
    uint32_t size, ways, line_size;
};

struct prof_shared_counts {
    uint64_t magic;
    uint32_t cpu_count;
    struct prof_cache_shape icache, dcache;
    struct {
        _Alignas(128) uint64_t events[PROF_EVENT_KINDS];
    } cpus[PROF_SHARED_MAX_CPUS]; /* by QEMU's index */
};

_Static_assert(sizeof(struct prof_shared_counts) <= PROF_SIMULATED_COUNTERS_SIZE, "it must fit");

#endif
