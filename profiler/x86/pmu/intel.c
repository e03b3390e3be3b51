/* Intel's counters. Four events are architectural. The others change from model to model, so a
 * model that is not listed here has only those four. Comments give the events' published names. */
#include "profiler/base/numbers.h"
#include "profiler/x86/instructions.h"
#include "profiler/x86/pmu/pmu.h"

#define PROF_INTEL_PMU_LEAF 0xA
#define PROF_INTEL_PMC0 0xC1
#define PROF_INTEL_PERFEVTSEL0 0x186
#define PROF_INTEL_PERF_GLOBAL_CTRL 0x38F
#define PROF_INTEL_CORE_FAMILY 6
#define PROF_INTEL_MIN_WIDTH 32
#define PROF_INTEL_CORE_TYPE_LEAF 0x1A
#define PROF_INTEL_E_CORE 0x20
#define PROF_INTEL_UNDER_HYPERVISOR (1U << 31)

/* The events below are sure to work only on the first four counters. */
#define PROF_INTEL_USABLE_COUNTERS 4

enum intel_generation {
    INTEL_UNLISTED,
    INTEL_HASWELL,         /* and Broadwell */
    INTEL_SKYLAKE,         /* to Comet Lake, Ice Lake and Tiger Lake */
    INTEL_SAPPHIRE_RAPIDS, /* and Emerald Rapids */
    INTEL_P_CORE,          /* of Alder to Meteor Lake, with the codes of Sapphire Rapids */
    INTEL_GRACEMONT,       /* the E-cores of Alder and Raptor Lake */
    INTEL_CRESTMONT        /* those of Meteor Lake */
};

/* A hybrid's two kinds of core give one code different meanings. A hypervisor may move a virtual
 * CPU from one kind to the other, so there only the architectural events are safe. */
static enum intel_generation generation_of_this_core(enum intel_generation e_core)
{
    if (prof_read_cpuid(1, 0).ecx & PROF_INTEL_UNDER_HYPERVISOR ||
        prof_read_cpuid(0, 0).eax < PROF_INTEL_CORE_TYPE_LEAF)
        return INTEL_UNLISTED;
    uint32_t type = prof_read_cpuid(PROF_INTEL_CORE_TYPE_LEAF, 0).eax >> 24;
    return type == PROF_INTEL_E_CORE ? e_core : INTEL_P_CORE;
}

static enum intel_generation intel_generation_of(struct prof_cpu_model cpu)
{
    if (cpu.family != PROF_INTEL_CORE_FAMILY)
        return INTEL_UNLISTED;
    /* clang-format off */
    switch (cpu.model) {
    case 0x3C: case 0x3F: case 0x45: case 0x46: case 0x3D: case 0x47: case 0x4F: case 0x56:
        return INTEL_HASWELL;
    case 0x4E: case 0x5E: case 0x8E: case 0x9E: case 0xA5: case 0xA6: case 0x55:
    case 0x7D: case 0x7E: case 0xA7: case 0x6A: case 0x6C: case 0x8C: case 0x8D:
        return INTEL_SKYLAKE;
    case 0x8F: case 0xCF:
        return INTEL_SAPPHIRE_RAPIDS;
    case 0x97: case 0x9A: case 0xB7: case 0xBA: case 0xBF:
        return generation_of_this_core(INTEL_GRACEMONT);
    case 0xBE:
        return INTEL_GRACEMONT;
    case 0xAA: case 0xAC: case 0xB5:
        return generation_of_this_core(INTEL_CRESTMONT);
    default:
        return INTEL_UNLISTED;
    }
    /* clang-format on */
}

/* CPUID has a bit for each, which is set if the event is missing. */
static void add_architectural_events(struct prof_cpuid leaf, uint32_t *codes)
{
    static const struct {
        uint8_t event, bit, code;
    } events[] = {{PROF_EVENT_CYCLES, 0, 0x3C},
                  {PROF_EVENT_INSTRUCTIONS, 1, 0xC0},
                  {PROF_EVENT_BRANCHES, 5, 0xC4},
                  {PROF_EVENT_BRANCH_MISSES, 6, 0xC5}};
    uint32_t known_bits = leaf.eax >> 24;
    for (size_t i = 0; i < PROF_COUNT_OF(events); i++)
        if (events[i].bit < known_bits && !(leaf.ebx >> events[i].bit & 1))
            codes[events[i].event] = events[i].code;
}

static void add_e_core_events(bool is_crestmont, uint32_t *codes)
{
    /* ITLB_MISSES.WALK_COMPLETED and DTLB_LOAD_MISSES.WALK_COMPLETED */
    codes[PROF_EVENT_ITLB_MISSES] = PROF_EVENT_CODE(0x85, 0x0E);
    codes[PROF_EVENT_DTLB_MISSES] = PROF_EVENT_CODE(0x08, 0x0E);
    codes[PROF_EVENT_ICACHE_MISSES] = PROF_EVENT_CODE(0x80, 0x02);   /* ICACHE.MISSES */
    codes[PROF_EVENT_DCACHE_ACCESSES] = PROF_EVENT_CODE(0xD0, 0x83); /* MEM_UOPS_RETIRED.ALL */
    codes[PROF_EVENT_TAKEN_BRANCHES] = PROF_EVENT_CODE(0xC4, 0xC0); /* BR_INST_RETIRED.NEAR_TAKEN */
    /* MEM_SCHEDULER_BLOCK.ST_BUF */
    codes[PROF_EVENT_STORE_BUFFER_STALLS] = PROF_EVENT_CODE(0x04, 0x01);
    /* MEM_LOAD_UOPS_RETIRED.L1_MISS, since no event counts the lines that are brought in */
    codes[PROF_EVENT_DCACHE_MISSES] = PROF_EVENT_CODE(0xD1, is_crestmont ? 0x40 : 0x08);
    /* MEM_BOUND_STALLS.LOAD and .IFETCH, later MEM_BOUND_STALLS_LOAD.ALL and _IFETCH.ALL */
    codes[PROF_EVENT_DATA_STALLS] = PROF_EVENT_CODE(0x34, is_crestmont ? 0x7F : 0x07);
    codes[PROF_EVENT_INSTRUCTION_STALLS] =
        is_crestmont ? PROF_EVENT_CODE(0x35, 0x7F) : PROF_EVENT_CODE(0x34, 0x38);
}

static void add_model_events(enum intel_generation generation, uint32_t *codes)
{
    bool has_new_tlb_codes = generation >= INTEL_SAPPHIRE_RAPIDS;
    /* ITLB_MISSES.WALK_COMPLETED and DTLB_LOAD_MISSES.WALK_COMPLETED */
    codes[PROF_EVENT_ITLB_MISSES] = PROF_EVENT_CODE(has_new_tlb_codes ? 0x11 : 0x85, 0x0E);
    codes[PROF_EVENT_DTLB_MISSES] = PROF_EVENT_CODE(has_new_tlb_codes ? 0x12 : 0x08, 0x0E);
    /* ICACHE.IFDATA_STALL, later ICACHE_16B.IFDATA_STALL and ICACHE_DATA.STALLS */
    codes[PROF_EVENT_INSTRUCTION_STALLS] = PROF_EVENT_CODE(0x80, 0x04);
    codes[PROF_EVENT_DCACHE_MISSES] = PROF_EVENT_CODE(0x51, 0x01);       /* L1D.REPLACEMENT */
    codes[PROF_EVENT_STORE_BUFFER_STALLS] = PROF_EVENT_CODE(0xA2, 0x08); /* RESOURCE_STALLS.SB */
    codes[PROF_EVENT_TAKEN_BRANCHES] = PROF_EVENT_CODE(0xC4, 0x20); /* BR_INST_RETIRED.NEAR_TAKEN */
    if (generation == INTEL_HASWELL) {
        codes[PROF_EVENT_ICACHE_MISSES] = PROF_EVENT_CODE(0x80, 0x02); /* ICACHE.MISSES */
        codes[PROF_EVENT_WRITE_BACKS] = PROF_EVENT_CODE(0xF0, 0x10);   /* L2_TRANS.L1D_WB */
        return;
    }
    codes[PROF_EVENT_ICACHE_MISSES] = PROF_EVENT_CODE(0x24, 0xE4);   /* L2_RQSTS.ALL_CODE_RD */
    codes[PROF_EVENT_DCACHE_ACCESSES] = PROF_EVENT_CODE(0xD0, 0x83); /* MEM_INST_RETIRED.ANY */
    /* CYCLE_ACTIVITY.STALLS_L1D_MISS */
    codes[PROF_EVENT_DATA_STALLS] = PROF_EVENT_CODE(0xA3, 0x0C) | PROF_AT_LEAST(12);
}

bool prof_describe_intel(struct prof_cpu_model cpu, struct prof_pmu *pmu)
{
    if (prof_read_cpuid(0, 0).eax < PROF_INTEL_PMU_LEAF)
        return false;
    struct prof_cpuid leaf = prof_read_cpuid(PROF_INTEL_PMU_LEAF, 0);
    uint32_t version = leaf.eax & 0xFF, counters = leaf.eax >> 8 & 0xFF;
    uint32_t width = leaf.eax >> 16 & 0xFF;
    uint32_t fixed_counters = leaf.edx & 0x1F, fixed_width = leaf.edx >> 5 & 0xFF;
    if (!version || !counters || width < PROF_INTEL_MIN_WIDTH)
        return false;

    pmu->counter_count = (uint32_t)prof_min(counters, PROF_INTEL_USABLE_COUNTERS);
    pmu->first_select_msr = PROF_INTEL_PERFEVTSEL0;
    pmu->first_count_msr = PROF_INTEL_PMC0;
    pmu->msr_step = 1;
    pmu->global_control_msr = version >= 2 ? PROF_INTEL_PERF_GLOBAL_CTRL : 0;
    pmu->has_fixed_counters =
        version >= 2 && fixed_counters >= 2 && fixed_width >= PROF_INTEL_MIN_WIDTH;
    pmu->width = (uint32_t)prof_min(width, pmu->has_fixed_counters ? fixed_width : width);
    add_architectural_events(leaf, pmu->codes);
    enum intel_generation generation = intel_generation_of(cpu);
    if (generation >= INTEL_GRACEMONT)
        add_e_core_events(generation == INTEL_CRESTMONT, pmu->codes);
    else if (generation != INTEL_UNLISTED)
        add_model_events(generation, pmu->codes);
    pmu->name = generation >= INTEL_P_CORE
                    ? "the CPU's own counters (Intel; an E-core's dcache-misses are loads)"
                    : "the CPU's own counters (Intel)";
    return true;
}
