/* The PIT's NMIs. They are the profiler's ticks, and the kernel borrows them while it has none. */
#ifndef KERNEL_DRIVERS_PIT_H
#define KERNEL_DRIVERS_PIT_H

#include "profiler/include/tickprof_port.h"

/* Once, after apic_init. Returns the timer for the port. */
const struct prof_timer *pit_init(void);

/* While `wanted`, NMIs keep coming, whether or not a profile runs. Only for CPU 0's NMI handler. */
void pit_keep_ticking(bool wanted);

/* True if the profiler has stopped its ticks since the last call. Needs the library's lock. */
bool pit_was_stopped(void);

#endif
