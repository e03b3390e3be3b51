/* `first` runs 10,000,000 turns of a loop, and `second` SECOND turns. */
#include <tickprof.h>

#ifndef SECOND
#define SECOND 10000000
#endif

#define SPIN(turns) __asm__ volatile("mov %0, %%ecx; 1: dec %%ecx; jnz 1b" : : "i"(turns) : "rcx")

__attribute__((noinline)) void first(void)
{
    PROF_SCOPE("first");
    SPIN(10000000);
}

__attribute__((noinline)) void second(void)
{
    PROF_BEGIN("second");
    SPIN(SECOND);
    PROF_WORK("second", "turns", SECOND);
    PROF_END("second");
}

int main(void)
{
    PROF_EXPECT("first", 1000);
    first();
    second();
    PROF_FRAME();
    return 0;
}
