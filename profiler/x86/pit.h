/* What the PIT's driver tells the recorder. Its other calls are in tickprof_port.h. */
#ifndef PROF_X86_PIT_H
#define PROF_X86_PIT_H

#include "profiler/base/config.h"

#include <stdbool.h>
#include <stdint.h>

/* When a tick fell due, and when its handler began, in cycles. */
struct prof_tick_time {
    uint64_t due, arrived;
};

/* The last tick that each CPU claimed. Only that CPU uses its entry. */
extern struct prof_tick_time prof_pit_claims[PROF_MAX_CPUS];

/* With `only_here`, which needs CPU 0 to be the caller, the next start spares the other CPUs. */
void prof_pit_aim(bool only_here);

/* True if, since the last call, a stop found that somebody had changed the PIT's routing. */
bool prof_pit_was_rerouted(void);

#endif
