/* Stacks with unmapped guard pages on both sides. */
#ifndef KERNEL_MEMORY_STACK_H
#define KERNEL_MEMORY_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_STACK_SIZE ((size_t)256 * 1024)

struct stack {
    uint64_t low, high;
};

/* `size` is whole pages, up to MAX_STACK_SIZE. Not zeroed. False if there is no memory. */
bool stack_allocate(struct stack *stack, size_t size);
void stack_free(struct stack stack);

/* True if the address is in the unmapped space below the stack. */
bool stack_guard_holds(struct stack stack, uint64_t address);

#endif
