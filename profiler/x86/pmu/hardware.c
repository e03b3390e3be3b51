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

static struct prof_pmu found_pmu;

/* Each CPU's own: what to give rdpmc. */
static uint32_t chosen_pmcs[PROF_MAX_CPUS][PROF_COUNTERS];

static void change_msr(uint32_t msr, uint64_t clear, uint64_t set)
{
    prof_write_msr(msr, (prof_read_msr(msr) & ~clear) | set);
}

static void select_event(uint32_t counter, uint32_t code)
{
    uint32_t msr = found_pmu.first_select_msr + counter * found_pmu.msr_step;
    prof_write_msr(msr, 0);
    prof_write_msr(msr, code | PROF_SELECT_ALL_RINGS | PROF_SELECT_ENABLE);
    if (found_pmu.global_control_msr)
        change_msr(found_pmu.global_control_msr, 0, 1ULL << counter);
}

/* Emulators take the writes and count nothing. There rdpmc may fault, so this reads the MSR. */
static bool really_counts(void)
{
    uint32_t code = found_pmu.codes[PROF_EVENT_CYCLES];
    select_event(0, code ? code : found_pmu.codes[PROF_EVENT_INSTRUCTIONS]);
    uint64_t before = prof_read_msr(found_pmu.first_count_msr);
    return prof_read_msr(found_pmu.first_count_msr) != before;
}

static uint32_t fixed_pmc_for(enum prof_event event)
{
    if (found_pmu.has_fixed_counters && event == PROF_EVENT_CYCLES)
        return PROF_FIXED_CYCLES;
    if (found_pmu.has_fixed_counters && event == PROF_EVENT_INSTRUCTIONS)
        return PROF_FIXED_INSTRUCTIONS;
    return PROF_NO_PMC;
}

static bool needs_counter(enum prof_event event)
{
    return found_pmu.codes[event] && fixed_pmc_for(event) == PROF_NO_PMC;
}

static uint32_t start_hardware(uint32_t cpu, const enum prof_event events[PROF_COUNTERS])
{
    uint32_t *pmcs = chosen_pmcs[cpu], wanted = 0, used = 0, counted = 0;
    for (uint32_t i = 0; i < PROF_COUNTERS; i++) {
        pmcs[i] = PROF_NO_PMC;
        wanted += needs_counter(events[i]);
    }
    if (!really_counts())
        return 0;
    if (found_pmu.has_fixed_counters) {
        change_msr(PROF_FIXED_CONTROL_MSR, PROF_FIXED_TWO_FIELDS, PROF_FIXED_TWO_ALL_RINGS);
        change_msr(found_pmu.global_control_msr, 0, PROF_FIXED_TWO_ENABLED);
    }
    for (uint32_t i = 0; i < PROF_COUNTERS; i++) {
        /* Where counters are too few, cycles give way: the clock can stand in for them. */
        bool gives_way = events[i] == PROF_EVENT_CYCLES && wanted > found_pmu.counter_count;
        pmcs[i] = fixed_pmc_for(events[i]);
        if (needs_counter(events[i]) && !gives_way && used < found_pmu.counter_count) {
            select_event(used, found_pmu.codes[events[i]]);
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

static struct prof_cpu_model read_cpu_model(void)
{
    uint32_t signature = prof_read_cpuid(1, 0).eax, family = signature >> 8 & 0xF;
    return (struct prof_cpu_model){.family = family + (family == 0xF ? signature >> 20 & 0xFF : 0),
                                   .model = (signature >> 12 & 0xF0) | (signature >> 4 & 0xF)};
}

const struct prof_counter_source *prof_hardware_counters(void)
{
    static struct prof_counter_source source = {.start = start_hardware, .read = read_hardware};
    uint32_t maker = prof_read_cpuid(0, 0).ebx;
    found_pmu = (struct prof_pmu){0};
    if (!(maker == PROF_GENUINE_INTEL && prof_describe_intel(read_cpu_model(), &found_pmu)) &&
        !(maker == PROF_AUTHENTIC_AMD && prof_describe_amd(read_cpu_model(), &found_pmu)))
        return NULL;
    source.name = found_pmu.name;
    source.width = found_pmu.width;
    return &source;
}
