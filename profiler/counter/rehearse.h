/* Measures the profiler's own events on the way to and from its readings of the counters. */
#ifndef PROF_COUNTER_REHEARSE_H
#define PROF_COUNTER_REHEARSE_H

#include "profiler/counter/state.h"

/* Fills in `way_in` and `way_out`. Interrupts are off, and counters are on. */
void prof_counters_measure_costs(struct prof_section_cpu *cpu);

/* For the port's `measure_trap_events`. `with` is `without` and then one more trap, of this kind.
 * `previous` is the trap before that one, or PROF_COST_GENERAL_END if there is none. */
void prof_counters_measure_trap(enum prof_cost kind, void (*with)(void), void (*without)(void),
                                enum prof_cost previous);

#endif
