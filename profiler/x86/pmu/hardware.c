/* The source that drives a CPU's own counters. No register is touched before a CPU's first `start`.
 * Counters run freely and are never written: only differences are used. */
#include "profiler/base/config.h"
#include "profiler/x86/instructions.h"
#include "profiler/x86/pmu/pmu.h"

/* The first four letters of the maker's name in CPUID. */
#define PROF_GENUINE_INTEL 0x756E6547
#define PROF_AUTHENTIC_AMD 0x68747541

#define PROF_SELECT_ALL_RINGS (3U << 16)
#define PROF_SELECT_ENABLE (1U << 22)

#define PROF_FIXED_CONTROL_MSR 0x38D
#define PROF_FIXED_TWO_FIELDS 0xFFU
#define PROF_FIXED_TWO_ALL_RINGS 0x33U
#define PROF_FIXED_TWO_ENABLED (3ULL << 32) /* in the global control */
#define PROF_FIXED_INSTRUCTIONS (1U << 30)  /* for rdpmc */
#define PROF_FIXED_CYCLES (1U << 30 | 1)

#define PROF_NO_PMC UINT32_MAX

/* Each CPU's own: what to give rdpmc. */
static uint32_t chosen_pmcs[PROF_MAX_CPUS][PROF_COUNTERS];

static struct prof_cpu_model read_cpu_model(void)
{
    uint32_t signature = prof_read_cpuid(1, 0).eax, family = signature >> 8 & 0xF;
    return (struct prof_cpu_model){.family = family + (family == 0xF ? signature >> 20 & 0xFF : 0),
                                   .model = (signature >> 12 & 0xF0) | (signature >> 4 & 0xF)};
}

/* Each CPU asks for itself, since a hybrid's cores differ. False if it has no counters. */
static bool describe_this_cpu(struct prof_pmu *pmu)
{
    uint32_t maker = prof_read_cpuid(0, 0).ebx;
    *pmu = (struct prof_pmu){0};
    return (maker == PROF_GENUINE_INTEL && prof_describe_intel(read_cpu_model(), pmu)) ||
           (maker == PROF_AUTHENTIC_AMD && prof_describe_amd(read_cpu_model(), pmu));
}

static void change_msr(uint32_t msr, uint64_t clear, uint64_t set)
{
    prof_write_msr(msr, (prof_read_msr(msr) & ~clear) | set);
}

static void select_event(const struct prof_pmu *pmu, uint32_t counter, uint32_t code)
{
    uint32_t msr = pmu->first_select_msr + counter * pmu->msr_step;
    prof_write_msr(msr, 0);
    prof_write_msr(msr, code | PROF_SELECT_ALL_RINGS | PROF_SELECT_ENABLE);
    if (pmu->global_control_msr)
        change_msr(pmu->global_control_msr, 0, 1ULL << counter);
}

/* Emulators take the writes and count nothing. There rdpmc may fault, so this reads the MSR. */
static bool really_counts(const struct prof_pmu *pmu)
{
    uint32_t code = pmu->codes[PROF_EVENT_CYCLES];
    select_event(pmu, 0, code ? code : pmu->codes[PROF_EVENT_INSTRUCTIONS]);
    uint64_t before = prof_read_msr(pmu->first_count_msr);
    return prof_read_msr(pmu->first_count_msr) != before;
}

static uint32_t fixed_pmc_for(const struct prof_pmu *pmu, enum prof_event event)
{
    if (pmu->has_fixed_counters && event == PROF_EVENT_CYCLES)
        return PROF_FIXED_CYCLES;
    if (pmu->has_fixed_counters && event == PROF_EVENT_INSTRUCTIONS)
        return PROF_FIXED_INSTRUCTIONS;
    return PROF_NO_PMC;
}

static bool needs_counter(const struct prof_pmu *pmu, enum prof_event event)
{
    return pmu->codes[event] && fixed_pmc_for(pmu, event) == PROF_NO_PMC;
}

static uint32_t start_hardware(uint32_t cpu, const enum prof_event events[PROF_COUNTERS])
{
    struct prof_pmu pmu;
    bool has_counters = describe_this_cpu(&pmu);
    uint32_t *pmcs = chosen_pmcs[cpu], wanted = 0, used = 0, counted = 0;
    for (uint32_t i = 0; i < PROF_COUNTERS; i++) {
        pmcs[i] = PROF_NO_PMC;
        wanted += needs_counter(&pmu, events[i]);
    }
    if (!has_counters || !really_counts(&pmu))
        return 0;
    if (pmu.has_fixed_counters) {
        change_msr(PROF_FIXED_CONTROL_MSR, PROF_FIXED_TWO_FIELDS, PROF_FIXED_TWO_ALL_RINGS);
        change_msr(pmu.global_control_msr, 0, PROF_FIXED_TWO_ENABLED);
    }
    for (uint32_t i = 0; i < PROF_COUNTERS; i++) {
        /* Where counters are too few, cycles give way: the clock can stand in for them. */
        bool gives_way = events[i] == PROF_EVENT_CYCLES && wanted > pmu.counter_count;
        pmcs[i] = fixed_pmc_for(&pmu, events[i]);
        if (needs_counter(&pmu, events[i]) && !gives_way && used < pmu.counter_count) {
            select_event(&pmu, used, pmu.codes[events[i]]);
            pmcs[i] = used++;
        }
        counted |= (uint32_t)(pmcs[i] != PROF_NO_PMC) << i;
    }
    return counted;
}

static void read_hardware(uint32_t cpu, uint64_t values[PROF_COUNTERS])
{
    for (uint32_t i = 0; i < PROF_COUNTERS; i++)
        values[i] = chosen_pmcs[cpu][i] == PROF_NO_PMC ? 0 : prof_read_pmc(chosen_pmcs[cpu][i]);
}

const struct prof_counter_source *prof_hardware_counters(void)
{
    static struct prof_counter_source source = {.start = start_hardware, .read = read_hardware};
    struct prof_pmu pmu;
    if (!describe_this_cpu(&pmu))
        return NULL;
    source.name = pmu.name;
    source.width = pmu.width;
    return &source;
}
