/* Going from one stack to another: for the scheduler and for guarded calls. */
#ifndef KERNEL_TASK_SWITCH_H
#define KERNEL_TASK_SWITCH_H

#include "kernel/memory/stack.h"

/* Goes on at a saved `rsp` on `stack`, and tells the tick its bounds. Interrupts must be off. */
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
