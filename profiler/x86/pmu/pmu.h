/* What the hardware driver needs to know of a CPU's performance monitoring unit. Each maker's file
 * fills it in from CPUID alone, and gives a code only where the maker publishes one. */
#ifndef PROF_X86_PMU_PMU_H
#define PROF_X86_PMU_PMU_H

#include "profiler/include/tickprof_port.h"

/* An event's code, in the bits that both makers' select registers have. 0 is "cannot count it". */
#define PROF_EVENT_CODE(event, unit_mask) ((uint32_t)(event) | (uint32_t)(unit_mask) << 8)
#define PROF_AT_LEAST(per_cycle) ((uint32_t)(per_cycle) << 24)

struct prof_pmu {
    const char *name;
    uint32_t width;
    uint32_t counter_count;
    uint32_t first_select_msr, first_count_msr, msr_step;
    uint32_t global_control_msr; /* 0 if there is none */
    bool has_fixed_counters;     /* Intel's, for instructions and for cycles */
    uint32_t codes[PROF_EVENT_KINDS];
};

struct prof_cpu_model {
    uint32_t family, model;
};

/* False if the CPU has no counters. `pmu` starts zeroed. */
bool prof_describe_intel(struct prof_cpu_model cpu, struct prof_pmu *pmu);
bool prof_describe_amd(struct prof_cpu_model cpu, struct prof_pmu *pmu);

#endif
