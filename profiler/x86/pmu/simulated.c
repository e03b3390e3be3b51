/* The source that reads the counts of our QEMU plugin. */
#include "profiler/base/config.h"
#include "profiler/base/sink.h"
#include "profiler/x86/instructions.h"
#include "profiler/x86/pmu/shared_counts.h"

#define PROF_KIB 1024

static const volatile struct prof_shared_counts *simulated_memory;

/* Each CPU's own. */
static struct {
    uint8_t qemu_index;
    uint8_t events[PROF_COUNTERS];
} simulated_cpus[PROF_MAX_CPUS];

/* QEMU numbers its CPUs without gaps, whereas each socket has a power of two of APIC ids. */
static uint32_t own_qemu_index(void)
{
    uint32_t ids = prof_read_cpuid(1, 0).ebx;
    uint32_t apic_id = ids >> 24, per_socket = ids >> 16 & 0xFF, id_step = 1;
    while (id_step < per_socket)
        id_step *= 2;
    return per_socket ? apic_id / id_step * per_socket + apic_id % id_step : apic_id;
}

/* A file that an earlier run left has the right mark, but its counts stand still. */
static bool is_being_simulated(const volatile struct prof_shared_counts *shared, uint32_t index)
{
    if (index >= shared->cpu_count || index >= PROF_SHARED_MAX_CPUS)
        return false;
    const volatile uint64_t *instructions = &shared->cpus[index].events[PROF_EVENT_INSTRUCTIONS];
    uint64_t before = *instructions;
    prof_read_cpuid(0, 0);
    return *instructions != before;
}

static uint32_t start_simulated(uint32_t cpu, const enum prof_event events[PROF_COUNTERS])
{
    uint32_t index = own_qemu_index();
    if (!is_being_simulated(simulated_memory, index))
        return 0;
    simulated_cpus[cpu].qemu_index = (uint8_t)index;
    for (uint32_t i = 0; i < PROF_COUNTERS; i++)
        simulated_cpus[cpu].events[i] = (uint8_t)events[i];
    return (1U << PROF_COUNTERS) - 1;
}

static void read_simulated(uint32_t cpu, uint64_t values[PROF_COUNTERS])
{
    const volatile uint64_t *counts = simulated_memory->cpus[simulated_cpus[cpu].qemu_index].events;
#pragma GCC unroll 5
    for (uint32_t i = 0; i < PROF_COUNTERS; i++)
        values[i] = counts[simulated_cpus[cpu].events[i]];
}

/* As the launcher's options take it. */
static struct prof_number shape_text(const volatile struct prof_cache_shape *shape)
{
    struct prof_number result;
    bool in_kib = shape->size % PROF_KIB == 0;
    prof_format_string(result.text, sizeof result.text, "%u%s,%u,%u",
                       in_kib ? shape->size / PROF_KIB : shape->size, in_kib ? "K" : "",
                       shape->ways, shape->line_size);
    return result;
}

const struct prof_counter_source *prof_simulated_counters(const volatile void *memory)
{
    static char name[72];
    static const struct prof_counter_source source = {.name = name,
                                                      .is_simulated = true,
                                                      .width = 64,
                                                      .start = start_simulated,
                                                      .read = read_simulated};
    const volatile struct prof_shared_counts *shared = memory;
    if (!shared || shared->magic != PROF_SHARED_MAGIC ||
        !is_being_simulated(shared, own_qemu_index()))
        return NULL;
    simulated_memory = shared;
    prof_format_string(name, sizeof name, "simulated in QEMU (I-cache %s; D-cache %s)",
                       shape_text(&shared->icache).text, shape_text(&shared->dcache).text);
    return &source;
}
