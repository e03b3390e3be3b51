/* Callbacks that repeat, each on a thread of its own on CPU 0: the profiler's live displays. */
#ifndef KERNEL_TASK_PERIODIC_H
#define KERNEL_TASK_PERIODIC_H

#include <stdbool.h>
#include <stdint.h>

/* False if there is no room for it, or it is running already. */
bool periodic_start(const char *name, void (*callback)(void), uint32_t period_ms);

/* Returns once the last call has ended, so hold no lock that the callback takes. */
void periodic_stop(void (*callback)(void));

#endif
