/* Changes the preset, and gives out what has been counted. */
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"
#include "profiler/counter/counters.h"
#include "profiler/counter/rehearse.h"
#include "profiler/section/moment.h"
#include "profiler/section/settings.h"

/* No event happens more often than this in one cycle of the clock. */
#define PROF_MOST_EVENTS_PER_CYCLE 16
#define PROF_ALL_COUNTERS ((1U << PROF_COUNTERS) - 1)

/* Memory is taken on first use, since most sessions never count. */
static bool keep_counter_tables(void)
{
    const struct prof_section_limits *limits = &prof_sections.limits;
    size_t calls_per_stack = limits->depth + 1;
    size_t cpus_size = prof_host.cpu_count * sizeof(struct prof_counter_cpu);
    size_t sections_size =
        (size_t)prof_host.cpu_count * limits->sections * sizeof(struct prof_section_counts);
    char *memory = prof_keep(cpus_size + sections_size +
                             limits->stacks * calls_per_stack * sizeof(struct prof_call_counts));
    if (!memory)
        return false;
    struct prof_section_counts *sections = (void *)(memory + cpus_size);
    struct prof_call_counts *calls = (void *)(memory + cpus_size + sections_size);
    prof_counters.cpus = (void *)memory;
    for (size_t cpu = 0; cpu < prof_host.cpu_count; cpu++)
        prof_counters.cpus[cpu].sections = sections + cpu * limits->sections;
    for (size_t stack = 0; stack < limits->stacks; stack++)
        prof_sections.stacks[stack]->counts = calls + stack * calls_per_stack;
    return true;
}

static void next_counter_generation(void)
{
    __atomic_add_fetch(&prof_counters.generation, 1, __ATOMIC_RELEASE);
}

static void start_counting(enum prof_preset preset)
{
    uint32_t width = prof_host.counters ? prof_host.counters->width : 0;
    prof_counters.preset = preset;
    prof_counters.value_mask = width && width < 64 ? (1ULL << width) - 1 : UINT64_MAX;
    prof_counters.safe_time = prof_counters.value_mask / PROF_MOST_EVENTS_PER_CYCLE;
    prof_counters.counted = PROF_ALL_COUNTERS;
    next_counter_generation();
    prof_sections_set_general(PROF_GENERAL_FOR_COUNTERS, true);
    __atomic_store_n(&prof_counting, true, __ATOMIC_RELEASE);

    uint64_t flags = prof_interrupts_off();
    struct prof_section_cpu *cpu = prof_section_cpu();
    prof_counters_settle(cpu, prof_moment_to_end(cpu).own);
    prof_counters.cycles_are_clock = !(prof_counters.counted >> PROF_CYCLES_COUNTER & 1);
    prof_counters_measure_costs(cpu);
    /* What other CPUs have counted meanwhile still holds the profiler's events. */
    next_counter_generation();
    prof_counters_settle(cpu, prof_moment_to_end(cpu).own);
    prof_interrupts_restore(flags);
}

static enum prof_status change_preset(enum prof_preset preset)
{
    if (prof_counting ? preset == prof_counters.preset : preset == PROF_PRESET_OFF)
        return PROF_OK;
    if (!prof_sections_exist())
        return prof_fail(PROF_ERROR_UNSUPPORTED,
                         "counters need sections, and this port has too small a block for them,\n"
                         "or several CPUs and no current_cpu");
    if (!prof_counters.cpus && !keep_counter_tables())
        return prof_fail(PROF_ERROR_MEMORY, "the profiler's block has no room for counters");
    if (preset != PROF_PRESET_OFF) {
        start_counting(preset);
        return PROF_OK;
    }
    __atomic_store_n(&prof_counting, false, __ATOMIC_RELEASE);
    prof_sections_set_general(PROF_GENERAL_FOR_COUNTERS, false);
    return PROF_OK;
}

enum prof_status prof_counters_choose(enum prof_preset preset)
{
    enum prof_status status = prof_lock();
    if (status != PROF_OK)
        return status;
    status = change_preset(preset);
    prof_unlock();
    return status;
}

void prof_counters_exit(void)
{
    prof_counting = false;
    prof_counters.cpus = NULL;
}

void prof_counters_read_task(struct prof_task_reading *reading)
{
    uint64_t flags = prof_interrupts_off();
    reading->generation = 0;
    if (prof_counting) {
        struct prof_section_cpu *cpu = prof_section_cpu();
        struct prof_task_counts *counts = prof_task_counts_on(cpu);
        prof_counters_settle(cpu, prof_moment_to_end(cpu).own);
        counts->is_paused = false; /* counters may have been off when its last pause ended */
        reading->generation = prof_counter_cpu_of(cpu)->generation;
        reading->counts = *counts;
    }
    prof_interrupts_restore(flags);
}

void prof_counters_of_section(uint32_t section, struct prof_section_counts *sum)
{
    *sum = (struct prof_section_counts){0};
    for (uint32_t cpu = 0; cpu < prof_host.cpu_count; cpu++) {
        const struct prof_section_counts *counts = &prof_counters.cpus[cpu].sections[section];
        if (__atomic_load_n(&counts->generation, __ATOMIC_ACQUIRE) != prof_counters.generation ||
            counts->incarnation != prof_sections.sections[section].incarnation)
            continue;
        sum->has_ticks |= counts->has_ticks;
        sum->calls += counts->calls;
        sum->recursive_calls += counts->recursive_calls;
        sum->spoiled_calls += counts->spoiled_calls;
        for (uint32_t i = 0; i < PROF_COUNTERS; i++)
            sum->events[i] += counts->events[i];
        for (uint32_t unit = 0; unit < PROF_MAX_UNITS; unit++)
            sum->work[unit] += counts->work[unit];
    }
}

bool prof_counter_works(uint32_t counter)
{
    return prof_counters.counted >> counter & 1 ||
           (counter == PROF_CYCLES_COUNTER && prof_counters.cycles_are_clock);
}

const char *prof_counter_name(uint32_t counter)
{
    return prof_event_names[prof_preset_events[prof_counters.preset][counter]];
}

const char *prof_counter_source_kind(void)
{
    if (!prof_counters.counted)
        return "clock";
    return prof_host.counters->is_simulated ? "simulated" : "hardware";
}
