/* Stacks with unmapped guard pages on both sides. */
#ifndef KERNEL_MEMORY_STACK_H
#define KERNEL_MEMORY_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What the kernel may need of a module's stack: for a call that takes a lock, and below that for
 * an interrupt's frame and handler (HANDLER_STACK in entry.asm). */
#define STACK_UNDER_LOCK ((size_t)7 * 1024)
#define KERNEL_STACK_RESERVE (STACK_UNDER_LOCK + (size_t)13 * 1024)

#define MODULE_STACK_KIB 256U

/* A page more is for the frames above the module's main. */
#define MODULE_STACK_SIZE ((size_t)(MODULE_STACK_KIB + 4) * 1024 + KERNEL_STACK_RESERVE)

struct stack {
    uint64_t low, high;
};

/* `size` is whole pages. Not zeroed. False if there is no memory. */
bool stack_allocate(struct stack *stack, size_t size);
void stack_free(struct stack stack);

/* True if the address is in the unmapped space below the stack. */
bool stack_guard_contains(struct stack stack, uint64_t address);

#endif
