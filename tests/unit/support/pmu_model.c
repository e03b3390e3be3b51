#include "tests/unit/support/pmu_model.h"

#include "profiler/x86/instructions.h"

#define RING_0 (1U << 17)
#define ENABLE (1U << 22)
#define RINGS_AND_ENABLE (3U << 16 | ENABLE)
#define INTERRUPT_AND_PINS (7U << 19)
#define FIXED_PMC (1U << 30)
#define INSTRUCTIONS 0xC0

uint64_t pmu_accesses;

static struct pmu_design design;
static struct registers {
    uint64_t selects[8], counts[8], fixed_counts[3], fixed_control, global_control;
} cpus[PMU_CPUS];

static uint64_t cycles_code(void)
{
    return design.is_amd ? 0x76 : 0x3C;
}

static uint64_t wrapped(uint64_t value, uint32_t width)
{
    return value & ((1ULL << width) - 1);
}

static struct prof_cpuid model_cpuid(uint32_t leaf, uint32_t subleaf)
{
    (void)subleaf;
    uint32_t base_family = design.family < 0xF ? design.family : 0xF;
    if (leaf == 0)
        return design.is_amd ? (struct prof_cpuid){0xD, 0x68747541, 0x444D4163, 0x69746E65}
                             : (struct prof_cpuid){0x20, 0x756E6547, 0x6C65746E, 0x49656E69};
    if (leaf == 1)
        return (struct prof_cpuid){.eax = (design.family - base_family) << 20 |
                                          design.model >> 4 << 16 | base_family << 8 |
                                          (design.model & 0xF) << 4,
                                   .ecx = (uint32_t)design.is_virtual << 31};
    if (leaf == 0x1A)
        return (struct prof_cpuid){.eax = (uint32_t)design.core_types[host_cpu] << 24};
    if (leaf == 0xA && !design.is_amd)
        return (struct prof_cpuid){.eax = design.version | design.counters << 8 |
                                          design.width << 16 | 7 << 24,
                                   .ebx = design.missing_events,
                                   .edx = design.fixed_counters | design.fixed_width << 5};
    if (leaf == 0x80000000)
        return (struct prof_cpuid){.eax = design.version == 2 ? 0x80000028 : 0x80000008};
    if (leaf == 0x80000001)
        return (struct prof_cpuid){.ecx = design.is_amd && design.counters == 6 ? 1 << 23 : 0};
    if (leaf == 0x80000022) /* a leaf past the highest may give anything */
        return (struct prof_cpuid){.eax = 1, .ebx = design.counters};
    return (struct prof_cpuid){0};
}

static uint64_t *find_register(uint32_t msr)
{
    struct registers *cpu = &cpus[host_cpu];
    pmu_accesses++;
    for (uint32_t i = 0; i < design.counters; i++) {
        if (design.is_amd ? (i < 4 && msr == 0xC0010000 + i) ||
                                (design.counters == 6 && msr == 0xC0010200 + 2 * i)
                          : msr == 0x186 + i)
            return &cpu->selects[i];
        if (design.is_amd ? (i < 4 && msr == 0xC0010004 + i) ||
                                (design.counters == 6 && msr == 0xC0010201 + 2 * i)
                          : msr == 0xC1 + i)
            return &cpu->counts[i];
    }
    if (design.version >= 2 && msr == (design.is_amd ? 0xC0000301 : 0x38F))
        return &cpu->global_control;
    if (design.version >= 2 && !design.is_amd && msr == 0x38D)
        return &cpu->fixed_control;
    fail_msg("#GP: there is no MSR %#x", msr);
    return NULL;
}

static uint64_t model_read_msr(uint32_t msr)
{
    const uint64_t *value = find_register(msr);
    pmu_happen(cycles_code(), 1);
    return design.is_hollow ? 0 : *value;
}

static void model_write_msr(uint32_t msr, uint64_t value)
{
    struct registers *cpu = &cpus[host_cpu];
    uint64_t *target = find_register(msr), allowed = UINT32_MAX & ~INTERRUPT_AND_PINS;
    if (target == &cpu->global_control)
        allowed = wrapped(-1, design.counters) | wrapped(-1, design.fixed_counters) << 32;
    if (target == &cpu->fixed_control)
        allowed = wrapped(0x333, 4 * design.fixed_counters);
    if (value & ~allowed)
        fail_msg("a reserved or an interrupt bit in %#lx for MSR %#x", value, msr);
    *target = value;
}

static uint64_t model_read_pmc(uint32_t counter)
{
    uint32_t index = counter & ~FIXED_PMC;
    pmu_accesses++;
    if (design.is_hollow || index >= (counter == index ? design.counters : design.fixed_counters))
        fail_msg("rdpmc of %#x faults", counter);
    return counter == index ? cpus[host_cpu].counts[index] : cpus[host_cpu].fixed_counts[index];
}

void pmu_happen(uint64_t code, uint64_t count)
{
    struct registers *cpu = &cpus[host_cpu];
    uint64_t enabled = design.version >= 2 ? cpu->global_control : UINT32_MAX;
    for (uint32_t i = 0; i < design.counters; i++) {
        uint64_t select = cpu->selects[i];
        /* Family 15h counts cycles only on its first three counters. */
        bool is_allowed = !(design.family == 0x15 && code == cycles_code() && i > 2);
        if (enabled >> i & 1 && select & ENABLE && select & RING_0 && is_allowed &&
            (select & ~RINGS_AND_ENABLE) == code)
            cpu->counts[i] = wrapped(cpu->counts[i] + count, design.width);
    }
    for (uint32_t i = 0; i < 2 && i < design.fixed_counters; i++)
        if (enabled >> (32 + i) & 1 && cpu->fixed_control >> 4 * i & 1 &&
            code == (i ? cycles_code() : INSTRUCTIONS))
            cpu->fixed_counts[i] = wrapped(cpu->fixed_counts[i] + count, design.fixed_width);
}

void pmu_install(struct pmu_design chosen)
{
    design = chosen;
    pmu_accesses = host_cpu = 0;
    for (struct registers *cpu = cpus; cpu < cpus + PMU_CPUS; cpu++) {
        *cpu = (struct registers){0};
        for (uint32_t i = 0; i < 8; i++)
            cpu->counts[i] = wrapped(-100 - i, design.width);
        cpu->fixed_counts[0] = cpu->fixed_counts[1] = wrapped(-100, design.fixed_width);
    }
    host_cpuid = model_cpuid;
    host_read_msr = model_read_msr;
    host_write_msr = model_write_msr;
    host_read_pmc = model_read_pmc;
}
