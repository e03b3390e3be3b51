/* Each stack has a gibibyte of addresses to itself, so that not even a huge frame can step over
 * its guard into another. */
#include "kernel/memory/stack.h"

#include "kernel/memory/pages.h"
#include "kernel/memory/paging.h"

#include <stdatomic.h>

#define STACK_AREA 0xFFFF900000000000U
#define SLOT_SIZE ((uint64_t)1 << 30)
#define SLOT_COUNT 256 /* two for each thread, one for each CPU, and to spare */

static _Atomic bool taken[SLOT_COUNT];

bool stack_allocate(struct stack *stack, size_t size)
{
    for (size_t slot = 0; slot < SLOT_COUNT; slot++) {
        if (taken[slot] || atomic_exchange(&taken[slot], true))
            continue;
        uint64_t high = STACK_AREA + (slot + 1) * SLOT_SIZE - PAGE_SIZE;
        if (!paging_map(high - size, size)) {
            taken[slot] = false;
            return false;
        }
        *stack = (struct stack){high - size, high};
        return true;
    }
    return false;
}

void stack_free(struct stack stack)
{
    paging_unmap(stack.low, stack.high - stack.low);
    taken[(stack.low - STACK_AREA) / SLOT_SIZE] = false;
}

bool stack_guard_contains(struct stack stack, uint64_t address)
{
    return address < stack.low && address >= (stack.low & -SLOT_SIZE);
}
