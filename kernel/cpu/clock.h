/* Time, from the time-stamp counter, which is calibrated at boot. Any context. */
#ifndef KERNEL_CPU_CLOCK_H
#define KERNEL_CPU_CLOCK_H

#include "kernel/cpu/x86.h"

#define NS_PER_MS 1000000U

void clock_calibrate(void);

uint64_t clock_hz(void);
uint64_t clock_to_ns(uint64_t cycles);

/* Since boot. */
uint64_t clock_ns(void);

/* The cycle count this long from now, or UINT64_MAX if that is too far. */
uint64_t clock_deadline(uint64_t nanoseconds);

void clock_spin_ns(uint64_t nanoseconds);

#endif
