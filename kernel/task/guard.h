/* Calls code that cannot be trusted to return: a fault or a cancellation ends the call alone.
 *
 * The code runs on the calling thread, on a stack of its own, below an outermost frame. It is
 * ended by force only where it holds no kernel lock and is outside the profiler. */
#ifndef KERNEL_TASK_GUARD_H
#define KERNEL_TASK_GUARD_H

#include "kernel/cpu/interrupt.h"
#include "kernel/memory/stack.h"
#include "profiler/include/tickprof_port.h"

enum guard_ending {
    GUARD_RETURNED, /* also by guard_exit */
    GUARD_CANCELLED,
    GUARD_FAULTED,
    GUARD_ABORTED
};

struct guard_outcome {
    enum guard_ending ending;
    int status;     /* after GUARD_RETURNED */
    char fault[96]; /* after GUARD_FAULTED: "stack overflow", "division by zero or overflow", ... */
    /* After any other ending: where it was. Good for a backtrace until the stack is freed. */
    struct prof_context context;
};

/* Returns with interrupts on, whatever the code did. Guarded calls do not nest. */
void guard_call(int (*function)(void *), void *argument, struct stack stack,
                struct guard_outcome *outcome);

/* End the calling thread's guarded call. It must hold no lock. */
_Noreturn void guard_exit(int status);
_Noreturn void guard_abort(void);

/* Ends the guarded call, if there is one, the thread is cancelled and it holds no lock.
 * Call it after a wait, since a thread that mostly waits is seldom caught running. */
void guard_end_if_cancelled(void);

/* For an interrupt or an NMI that found the thread cancelled: if this is a safe place to end its
 * guarded call, rewrites `frame` so that the handler returns to guard_call, and is true. */
bool guard_end_interrupted(struct hardware_frame *frame, const struct prof_context *context);

/* For a fault. Returns only if the fault is not that of a guarded call which can end. */
void guard_end_faulted(const char *fault, const struct prof_context *context);

#endif
