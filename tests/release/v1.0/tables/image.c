/* The code that image.bin holds. Each breakpoint is one sample: 3 in leaf and 1 in middle. */
#include "tickprof.h"

PROF_RESERVE_TABLES(2048);

static __attribute__((noipa)) void leaf(volatile char *bytes)
{
    __asm__ volatile("int3; nop");
    bytes[0] = 1;
}

/* Only an unwind row gives the size of this frame. */
static __attribute__((noipa)) void middle(void)
{
    volatile char bytes[200];
    leaf(bytes);
    leaf(bytes);
    __asm__ volatile("int3; nop");
}

/* This one has a frame pointer. */
__attribute__((section(".entry"))) void outer(unsigned long size)
{
    middle();
    leaf(__builtin_alloca(size));
}
