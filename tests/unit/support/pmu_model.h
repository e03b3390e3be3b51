/* Intel's and AMD's counters, register by register, on two CPUs. What would raise #GP or #UD on the
 * real thing fails the test. */
#ifndef TESTS_PMU_MODEL_H
#define TESTS_PMU_MODEL_H

#include "tests/unit/support/host.h"

#define PMU_CPUS 2

struct pmu_design {
    bool is_amd;
    uint32_t family, model;
    uint32_t version; /* Intel's; for AMD, 2 adds the global control */
    uint32_t counters, width;
    uint32_t fixed_counters, fixed_width;
    uint32_t missing_events;      /* Intel's bits */
    uint8_t core_types[PMU_CPUS]; /* a hybrid's */
    bool is_virtual;
    bool is_hollow; /* as in QEMU: writes are taken, reads give 0 and rdpmc faults */
};

/* Makes it the test's machine. Every counter is off, and a few events short of wrapping. */
void pmu_install(struct pmu_design design);

/* Events happen in ring 0 on `host_cpu`. The code is as in a select register. */
void pmu_happen(uint64_t code, uint64_t count);

/* Reads and writes of registers so far. */
extern uint64_t pmu_accesses;

#endif
