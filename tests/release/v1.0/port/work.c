/* Work whose true profile is known. All of it is the same loop, so time follows the counts:
 *
 *     split -> render -> shade   60 %
 *     split -> render -> blend   10 %
 *     split -> simulate -> blend 30 %
 */
#include "kernel.h"

/* No inlining, no clones, and no merging of functions that are alike. */
#define AS_WRITTEN __attribute__((noipa))

#define SPIN(count)                                                                                \
    for (uint32_t left = (count); left; left--)                                                    \
    __asm__ volatile("")

static AS_WRITTEN void shade(uint32_t count)
{
    SPIN(count);
}

static AS_WRITTEN void blend(uint32_t count)
{
    SPIN(count);
}

static AS_WRITTEN void render(uint32_t unit)
{
    shade(6 * unit);
    blend(unit);
}

static AS_WRITTEN void simulate(uint32_t unit)
{
    blend(3 * unit);
}

void split(uint64_t end)
{
    /* Rounds of random length cannot fall in step with a fixed tick. */
    for (uint32_t random = 1; ticks < end; random = random * 1664525 + 1013904223) {
        uint32_t unit = 1000 + (random >> 20);
        render(unit);
        simulate(unit);
    }
}

void check_memory(uint64_t end)
{
    while (ticks < end)
        SPIN(1000);
}

/* No unwinder can follow this: the frame pointer holds a number, and there are no tables. */
void frameless(uint64_t end)
{
    /* A step of run-time size hides the stack's depth from a reader of the code, too. */
    __asm__ volatile("push %%rbp; mov %%rsp, %%rdx; sub %2, %%rsp; mov $1, %%ebp\n"
                     "1: cmp %0, (%1); jb 1b\n"
                     "mov %%rdx, %%rsp; pop %%rbp"
                     :
                     : "r"(end), "r"(&ticks), "r"(end % 2 * 8 + 8)
                     : "rdx", "cc", "memory");
}
