/* The real-time clock's periodic interrupt, as a source of NMIs that the profiler does not own. */
#ifndef KERNEL_DRIVERS_RTC_H
#define KERNEL_DRIVERS_RTC_H

#include <stdbool.h>

#define RTC_IRQ 8

/* While `wanted`, each call allows one more interrupt, within a millisecond.
 * Only CPU 0's NMI handler calls it, so it needs no lock. */
void rtc_pulse(bool wanted);

#endif
