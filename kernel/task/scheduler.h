/* Each CPU shares its time fairly among its own threads, and idles when none is ready. */
#ifndef KERNEL_TASK_SCHEDULER_H
#define KERNEL_TASK_SCHEDULER_H

#include "kernel/task/thread.h"

#define SCHEDULER_HZ 1000

void scheduler_init(void);

/* Starts this CPU's timer, and becomes its idle thread. */
_Noreturn void scheduler_run(void);

/* Runs the thread that is most due, and returns when that is the caller. Interrupts are off. */
void schedule(void);

/* Frees the thread that this CPU has just left for good, if it has. Interrupts are off. */
void thread_reap(void);

#endif
