/* All that counters keep. Each choice of a preset is a new generation, and whatever was counted in
 * another one counts as nothing. */
#ifndef PROF_COUNTER_STATE_H
#define PROF_COUNTER_STATE_H

#include "profiler/counter/hooks.h"
#include "profiler/counter/presets.h"

/* An open call's. */
struct prof_call_counts {
    uint32_t generation; /* 0 if some of its events are unknown */
    bool has_ticks;
    uint64_t events[PROF_COUNTERS];
};

/* One section's finished calls on one CPU, which alone writes them. */
struct prof_section_counts {
    uint32_t generation, incarnation;
    bool has_ticks; /* the sampler's events are among its own */
    uint64_t calls, recursive_calls;
    uint64_t spoiled_calls; /* began in another generation, or lost events to a wrap */
    uint64_t events[PROF_COUNTERS];
    uint64_t work[PROF_MAX_UNITS];
};

/* A CPU's own. */
struct prof_counter_cpu {
    uint32_t generation;
    bool is_inside;  /* the profiler is at work, and `last` is out of date */
    bool is_reading; /* the source counts here */
    enum prof_cost way_out;
    uint64_t last[PROF_COUNTERS];
    uint64_t last_own_clock, last_ticks, read_at;
    uint64_t latest[PROF_COUNTERS];   /* the events of the last stretch, the profiler's included */
    struct prof_task_counts taskless; /* for a port that reports no task switches */
    struct prof_section_counts *sections;
};

struct prof_counter_state {
    struct prof_counter_cpu *cpus; /* NULL until a preset is first chosen */

    /* Written under the library's lock, `generation` last. */
    enum prof_preset preset;
    bool cycles_are_clock;
    uint64_t value_mask;
    uint64_t safe_time; /* clock cycles in which no counter can come round again */
    /* The profiler's events before and after it reads the counters. Only sums have a meaning. */
    int64_t way_in[PROF_COST_COUNT][PROF_COUNTERS], way_out[PROF_COST_COUNT][PROF_COUNTERS];
    uint32_t generation;

    uint32_t counted; /* a bit for each counter that works on every CPU; any CPU may clear one */
};

extern struct prof_counter_state prof_counters;

PROF_INLINE struct prof_counter_cpu *prof_counter_cpu_of(const struct prof_section_cpu *cpu)
{
    return &prof_counters.cpus[cpu - prof_sections.cpus];
}

PROF_INLINE struct prof_task_counts *prof_task_counts_on(struct prof_section_cpu *cpu)
{
    return cpu->task ? &cpu->task->counts : &prof_counter_cpu_of(cpu)->taskless;
}

#endif
