/* Measures the profiler's own events on the way to and from its readings of the counters. */
#ifndef PROF_COUNTER_REHEARSE_H
#define PROF_COUNTER_REHEARSE_H

#include "profiler/counter/state.h"

/* Fills in `way_in` and `way_out`. Interrupts are off, and counters are on. */
void prof_counters_measure_costs(struct prof_section_cpu *cpu);

#endif
