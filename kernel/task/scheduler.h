/* Each CPU shares its time fairly among its own threads, and idles when none is ready. */
#ifndef KERNEL_TASK_SCHEDULER_H
#define KERNEL_TASK_SCHEDULER_H

#include "kernel/task/thread.h"

#define SCHEDULER_HZ 1000

/* CPU 0's timer calls `poll` now and then, to look for input. */
void scheduler_init(void (*poll)(void));

/* Starts this CPU's timer, and becomes its idle thread. */
_Noreturn void scheduler_run(void);

/* Runs the next thread, and returns when the caller is chosen again. Interrupts are off. */
void schedule(void);

/* Frees the thread that has just ended on this CPU, if any. Interrupts are off. */
void thread_reap(void);

/* ---- switch.asm: from one stack to another, also for guarded calls ---- */

/* Goes on at a saved `rsp` on `stack`, and gives the tick that stack's bounds. Interrupts must be
 * off. */
void switch_stack(uint64_t *save_rsp, uint64_t rsp, struct stack stack);

_Noreturn void idle_loop(uint64_t stack_top);

extern const uint8_t resume_stack[], task_entry[];

/* Returns an rsp from which switch_stack calls `function`, which must not return. */
static inline uint64_t prepare_stack(struct stack stack, void (*function)(void))
{
    struct saved_registers {
        uint64_t r15, r14, r13, r12, rbx, rbp, rip;
    } *saved = (struct saved_registers *)(stack.high - 16) - 1;

    *saved = (struct saved_registers){.rbx = (uint64_t)function, .rip = (uint64_t)task_entry + 1};
    return (uint64_t)saved;
}

#endif
