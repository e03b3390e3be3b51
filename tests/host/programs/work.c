/* Two functions of known cost: `first` runs FIRST turns of a loop, and `second` SECOND turns. */
#ifndef FIRST
#define FIRST 10000000
#endif
#ifndef SECOND
#define SECOND 10000000
#endif

#define SPIN(turns) __asm__ volatile("mov %0, %%ecx; 1: dec %%ecx; jnz 1b" : : "i"(turns) : "rcx")

__attribute__((noinline)) void first(void)
{
    SPIN(FIRST);
}

__attribute__((noinline)) void second(void)
{
    SPIN(SECOND);
}

int main(void)
{
    first();
    second();
    return 0;
}
