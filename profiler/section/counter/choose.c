/* Changes the preset, and gives out what has been counted. */
#include "profiler/section/clock.h"
#include "profiler/section/counter/counters.h"
#include "profiler/section/table.h"

/* No event happens more often than this in one cycle of the clock. */
#define PROF_MOST_EVENTS_PER_CYCLE 16
#define PROF_ALL_COUNTERS ((1U << PROF_COUNTERS) - 1)

/* Memory is taken on first use, since most sessions never count. */
static bool alloc_counter_tables(void)
{
    const struct prof_section_limits *limits = &prof_sections.limits;
    size_t calls_per_stack = limits->depth + 1;
    size_t cpus_size = prof_port.cpu_count * sizeof(struct prof_counter_cpu);
    size_t sections_size =
        (size_t)prof_port.cpu_count * limits->sections * sizeof(struct prof_section_counts);
    char *memory = prof_alloc_persistent(&prof_block, cpus_size + sections_size +
                                                          limits->stacks * calls_per_stack *
                                                              sizeof(struct prof_call_counts));
    if (!memory)
        return false;
    struct prof_section_counts *sections = (void *)(memory + cpus_size);
    struct prof_call_counts *calls = (void *)(memory + cpus_size + sections_size);
    prof_counters.cpus = (void *)memory;
    for (size_t cpu = 0; cpu < prof_port.cpu_count; cpu++)
        prof_counters.cpus[cpu].sections = sections + cpu * limits->sections;
    for (size_t stack = 0; stack < limits->stacks; stack++)
        prof_sections.stacks[stack]->counts = calls + stack * calls_per_stack;
    return true;
}

static void start_counting(enum prof_preset preset)
{
    uint32_t width = prof_port.counters ? prof_port.counters->width : 0;
    prof_counters.preset = preset;
    prof_counters.value_mask = width && width < 64 ? (1ULL << width) - 1 : UINT64_MAX;
    prof_counters.safe_time = prof_counters.value_mask / PROF_MOST_EVENTS_PER_CYCLE;
    prof_counters.counted = PROF_ALL_COUNTERS;
    prof_counters.generation++;
    prof_sections_set_slow(PROF_SLOW_FOR_COUNTERS, true);
    prof_counting = true;

    uint64_t flags = prof_interrupts_off();
    struct prof_section_cpu *cpu = prof_section_cpu();
    prof_counters_flush(cpu, prof_end_time(cpu).clock);
    prof_counters.cycles_are_clock = !(prof_counters.counted >> PROF_CYCLES_COUNTER & 1);
    prof_counters_measure_costs(cpu);
    /* What other CPUs have counted meanwhile still holds the profiler's events. */
    prof_counters.generation++;
    prof_counters_flush(cpu, prof_end_time(cpu).clock);
    prof_interrupts_restore(flags);
}

enum prof_status prof_counters_choose(enum prof_preset preset)
{
    if (prof_counting ? preset == prof_counters.preset : preset == PROF_PRESET_OFF)
        return PROF_OK;
    if (!prof_has_sections())
        return prof_fail(PROF_ERROR_UNSUPPORTED,
                         "Counters: they need sections, and this port has too small a block for\n"
                         "them, or several CPUs and no current_cpu");
    if (!prof_counters.cpus && !alloc_counter_tables())
        return prof_fail(PROF_ERROR_MEMORY, "Counters: the profiler's block has no room for them");
    if (preset != PROF_PRESET_OFF) {
        start_counting(preset);
        return PROF_OK;
    }
    prof_counting = false;
    prof_sections_set_slow(PROF_SLOW_FOR_COUNTERS, false);
    return PROF_OK;
}

void prof_counters_exit(void)
{
    prof_counting = false;
    prof_counters.cpus = NULL;
}

void prof_counters_read_task(struct prof_task_reading *reading)
{
    reading->generation = 0;
    struct prof_section_cpu *cpu = prof_sections_enter();
    if (!cpu)
        return;
    if (prof_counting) {
        struct prof_task_counts *counts = prof_task_counts_on(cpu);
        prof_counters_flush(cpu, prof_end_time(cpu).clock);
        counts->is_paused = false; /* counters may have been off when its last pause ended */
        reading->generation = prof_counter_cpu_of(cpu)->generation;
        reading->counts = *counts;
    }
    prof_sections_leave(cpu);
}

const char *prof_counters_since(const struct prof_task_reading *before,
                                struct prof_event_counts *counts)
{
    struct prof_task_reading after = {0};
    prof_counters_read_task(&after);
    if (after.generation != before->generation)
        return "the preset was changed while it ran";
    if (after.counts.wraps != before->counts.wraps)
        return "a counter may have wrapped twice between readings";
    *counts = (struct prof_event_counts){.calls = 1,
                                         .sampled_calls = after.counts.sampled_stretches !=
                                                          before->counts.sampled_stretches};
    for (uint32_t i = 0; i < PROF_COUNTERS; i++)
        counts->events[i] = prof_time_between(before->counts.events[i], after.counts.events[i]);
    return NULL;
}

void prof_counters_of_section(uint32_t section, struct prof_event_counts *sum)
{
    for (uint32_t cpu = 0; cpu < prof_port.cpu_count; cpu++) {
        const struct prof_section_counts *own = &prof_counters.cpus[cpu].sections[section];
        if (own->generation != prof_counters.generation ||
            own->version != prof_sections.sections[section].version)
            continue;
        sum->calls += PROF_LOAD(own->counts.calls);
        sum->recursive_calls += PROF_LOAD(own->counts.recursive_calls);
        sum->spoiled_calls += PROF_LOAD(own->counts.spoiled_calls);
        sum->sampled_calls += PROF_LOAD(own->counts.sampled_calls);
        for (uint32_t i = 0; i < PROF_COUNTERS; i++)
            sum->events[i] += PROF_LOAD(own->counts.events[i]);
        for (uint32_t unit = 0; unit < PROF_MAX_UNITS; unit++)
            sum->work[unit] += PROF_LOAD(own->counts.work[unit]);
    }
}

void prof_counters_describe(struct prof_counter_setup *setup)
{
    setup->preset = prof_counters.preset;
    setup->counted = prof_counters.counted;
    setup->cycles_are_clock = prof_counters.cycles_are_clock;
    if (!prof_port.counters)
        return;
    setup->is_simulated = prof_port.counters->is_simulated;
    if (prof_port.counters->name)
        prof_string_copy(setup->source, sizeof setup->source, prof_port.counters->name);
}
