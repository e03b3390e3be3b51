/* All that counters keep. Each choice of a preset is a new generation, and whatever was counted in
 * another one counts as nothing. */
#ifndef PROF_SECTION_COUNTER_COUNTERS_H
#define PROF_SECTION_COUNTER_COUNTERS_H

#include "profiler/section/counter_hooks.h"

/* The events of an open call. */
struct prof_call_counts {
    uint32_t generation; /* 0 if some of its events are unknown */
    bool has_ticks;
    uint64_t events[PROF_COUNTERS];
};

/* One section's finished calls on one CPU, which alone writes them. */
struct prof_section_counts {
    _Atomic uint32_t generation, version;
    struct prof_event_counts counts;
};

/* Only its CPU writes this. An interval runs from one reading of the counters to the next. */
struct prof_counter_cpu {
    uint32_t generation;
    bool is_inside;  /* the profiler is at work, and `last` is out of date */
    bool is_reading; /* the source counts here */
    enum prof_cost exit_cost;
    uint64_t last[PROF_COUNTERS];
    uint64_t last_clock, last_ticks, read_at;
    uint64_t latest[PROF_COUNTERS];   /* the events of the last interval, the profiler's included */
    struct prof_task_counts taskless; /* for a port that reports no task switches */
    struct prof_section_counts *sections;
};

struct prof_counter_state {
    struct prof_counter_cpu *cpus; /* NULL until a preset is first chosen */

    /* Written under the library's lock, `generation` last. */
    _Atomic enum prof_preset preset;
    _Atomic bool cycles_are_clock;
    _Atomic uint64_t value_mask;
    _Atomic uint64_t safe_time; /* clock cycles in which no counter can wrap twice */
    /* The profiler's events before and after it reads the counters. Only sums have a meaning. */
    _Atomic int64_t entry_cost[PROF_COST_COUNT][PROF_COUNTERS],
        exit_cost[PROF_COST_COUNT][PROF_COUNTERS];
    _Atomic uint32_t generation;

    _Atomic uint32_t counted; /* a bit for each that works on every CPU; any CPU may clear one */
};

extern struct prof_counter_state prof_counters;

PROF_INLINE struct prof_counter_cpu *prof_counter_cpu_of(const struct prof_section_cpu *cpu)
{
    return &prof_counters.cpus[cpu - prof_section_cpus];
}

PROF_INLINE struct prof_task_counts *prof_task_counts_on(struct prof_section_cpu *cpu)
{
    return cpu->task ? &cpu->task->counts : &prof_counter_cpu_of(cpu)->taskless;
}

/* Fills in `entry_cost` and `exit_cost`. Interrupts are off, and counters are on. */
void prof_counters_measure_costs(struct prof_section_cpu *cpu);

/* prof_trap_calibrate, for events. */
void prof_counters_measure_trap(enum prof_cost kind, void (*prepare)(void), void (*with)(void),
                                void (*without)(void));

/* ---- For the command ---- */

/* Makes every section count these events from now on. Another preset than before drops the counts
 * so far, but not the times. Needs the library's lock, and prints its own errors. */
enum prof_status prof_counters_choose(enum prof_preset preset);

/* The calling task's events so far. Two readings of one generation can be subtracted. */
struct prof_task_reading {
    uint32_t generation; /* 0 while counters are off */
    struct prof_task_counts counts;
};

void prof_counters_read_task(struct prof_task_reading *reading);

/* The events since `before`, as one call. Returns NULL, or else why they are not known. */
const char *prof_counters_since(const struct prof_task_reading *before,
                                struct prof_event_counts *counts);

#endif
