/* AMD's core counters. Five events have kept their codes since the first 64-bit models; the others
 * are given for Zen 1 to 5 alone. Comments give the events' published names. */
#include "profiler/x86/instructions.h"
#include "profiler/x86/pmu/pmu.h"

#define PROF_AMD_HIGHEST_LEAF 0x80000000
#define PROF_AMD_FEATURE_LEAF 0x80000001
#define PROF_AMD_HAS_SIX_COUNTERS (1U << 23)
#define PROF_AMD_PMU_LEAF 0x80000022
#define PROF_AMD_HAS_GLOBAL_CONTROL 1U

#define PROF_AMD_LEGACY_SELECT 0xC0010000
#define PROF_AMD_LEGACY_COUNT 0xC0010004
#define PROF_AMD_SELECT 0xC0010200
#define PROF_AMD_COUNT 0xC0010201
#define PROF_AMD_GLOBAL_CONTROL 0xC0000301
#define PROF_AMD_WIDTH 48

#define PROF_AMD_ZEN_1_AND_2 0x17
#define PROF_AMD_ZEN_3_AND_4 0x19
#define PROF_AMD_ZEN_5_AND_6 0x1A
#define PROF_AMD_ZEN_5_MODELS 0xD7U /* a bit for each 16 models */

static void add_amd_events(struct prof_cpu_model cpu, uint32_t *codes)
{
    bool is_before_zen_3 = cpu.family == PROF_AMD_ZEN_1_AND_2;
    bool is_zen_5 =
        cpu.family == PROF_AMD_ZEN_5_AND_6 && PROF_AMD_ZEN_5_MODELS >> cpu.model / 16 & 1;
    codes[PROF_EVENT_CYCLES] = 0x76;         /* ls_not_halted_cyc */
    codes[PROF_EVENT_INSTRUCTIONS] = 0xC0;   /* ex_ret_instr */
    codes[PROF_EVENT_BRANCHES] = 0xC2;       /* ex_ret_brn */
    codes[PROF_EVENT_BRANCH_MISSES] = 0xC3;  /* ex_ret_brn_misp */
    codes[PROF_EVENT_TAKEN_BRANCHES] = 0xC4; /* ex_ret_brn_tkn */
    if (!is_before_zen_3 && cpu.family != PROF_AMD_ZEN_3_AND_4 && !is_zen_5)
        return;
    codes[PROF_EVENT_DCACHE_ACCESSES] = PROF_EVENT_CODE(0x29, 0x07); /* all_dc_accesses */
    codes[PROF_EVENT_ITLB_MISSES] =
        PROF_EVENT_CODE(0x85, is_zen_5 ? 0x0F : 0x07);           /* l2_itlb_misses */
    codes[PROF_EVENT_DTLB_MISSES] = PROF_EVENT_CODE(0x45, 0xF0); /* l2_dtlb_misses */
    /* l2_cache_accesses_from_ic_misses and l2_cache_accesses_from_dc_misses */
    codes[PROF_EVENT_ICACHE_MISSES] = PROF_EVENT_CODE(0x60, 0x10);
    codes[PROF_EVENT_DCACHE_MISSES] = PROF_EVENT_CODE(0x60, is_before_zen_3 ? 0xC8
                                                            : is_zen_5      ? 0xE0
                                                                            : 0xE8);
    if (!is_before_zen_3) /* de_dis_dispatch_token_stalls1.store_queue_rsrc_stall */
        codes[PROF_EVENT_STORE_BUFFER_STALLS] = PROF_EVENT_CODE(0xAE, 0x04);
}

/* No CPUID bit tells of the four oldest counters, so a hypervisor cannot say that it lacks them. */
bool prof_describe_amd(struct prof_cpu_model cpu, struct prof_pmu *pmu)
{
    bool has_six = prof_read_cpuid(PROF_AMD_FEATURE_LEAF, 0).ecx & PROF_AMD_HAS_SIX_COUNTERS;
    pmu->name = "the CPU's own counters (AMD)";
    pmu->width = PROF_AMD_WIDTH;
    pmu->counter_count = has_six ? 6 : 4;
    pmu->first_select_msr = has_six ? PROF_AMD_SELECT : PROF_AMD_LEGACY_SELECT;
    pmu->first_count_msr = has_six ? PROF_AMD_COUNT : PROF_AMD_LEGACY_COUNT;
    pmu->msr_step = has_six ? 2 : 1;
    if (prof_read_cpuid(PROF_AMD_HIGHEST_LEAF, 0).eax >= PROF_AMD_PMU_LEAF) {
        struct prof_cpuid leaf = prof_read_cpuid(PROF_AMD_PMU_LEAF, 0);
        if (leaf.eax & PROF_AMD_HAS_GLOBAL_CONTROL) {
            pmu->global_control_msr = PROF_AMD_GLOBAL_CONTROL;
            pmu->counter_count = leaf.ebx & 0xF;
        }
    }
    add_amd_events(cpu, pmu->codes);
    return pmu->counter_count > 0;
}
