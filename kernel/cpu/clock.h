/* Time, from the time-stamp counter (prof_cycles), which is calibrated at boot. Any context. */
#ifndef KERNEL_CPU_CLOCK_H
#define KERNEL_CPU_CLOCK_H

#include <stdint.h>

#define NS_PER_MS 1000000U

void clock_calibrate(void);

uint64_t clock_hz(void);

/* Since boot. */
uint64_t clock_ns(void);

/* The time that the calling thread has spent on its CPU. Not in an NMI. */
uint64_t clock_thread_ns(void);

/* The cycle count this long from now, or UINT64_MAX if that is too far. */
uint64_t clock_deadline(uint64_t nanoseconds);

void clock_spin_ns(uint64_t nanoseconds);

#endif
