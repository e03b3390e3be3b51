/* Where sections tell the counters what happens. Interrupts are off in all of these.
 *
 * Events are counted from one of the profiler's entries to the next, and go to the running task
 * and to each call that it has open. So the profiler's own events are in no count. */
#ifndef PROF_SECTION_COUNTER_HOOKS_H
#define PROF_SECTION_COUNTER_HOOKS_H

#include "profiler/section/gate.h"

extern _Atomic bool prof_counting;
#define PROF_IF_COUNTING(call)                                                                     \
    (PROF_WITH_COUNTERS && PROF_UNLIKELY(prof_counting) ? (call) : (void)0)

/* Around the profiler's work, as early and as late as can be. `now` is the CPU's section clock.
 * Leaving without having entered does both, as a task switch must. */
void prof_counters_enter(struct prof_section_cpu *cpu, uint64_t now, enum prof_cost entry_cost);
void prof_counters_leave(struct prof_section_cpu *cpu, uint64_t now, enum prof_cost exit_cost);

/* Charges the events so far. Call it before the open calls change. */
void prof_counters_flush(struct prof_section_cpu *cpu, uint64_t now);

/* The same, but only if a counter might otherwise wrap twice. For every interrupt. */
void prof_counters_poll_wrap(struct prof_section_cpu *cpu, uint64_t now);

/* Flushes, and then counts nothing for the running task until the pause is over. */
void prof_counters_pause(struct prof_section_cpu *cpu, uint64_t now, bool is_paused);

/* The innermost call has just begun. */
void prof_counters_begin_call(struct prof_section_cpu *cpu);

/* It is about to end. This flushes first. */
void prof_counters_end_call(struct prof_section_cpu *cpu, uint64_t now);

void prof_counters_add_work(struct prof_section_cpu *cpu, uint32_t section, uint32_t unit,
                            uint64_t count);

/* For a snapshot. Both results start zeroed. */
void prof_counters_describe(struct prof_counter_setup *setup);
void prof_counters_of_section(uint32_t section, struct prof_event_counts *sum);

/* For prof_exit. */
void prof_counters_exit(void);

#endif
