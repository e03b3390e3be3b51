/* A module of fixed work, which prints how many cycles it took.
 *
 *   clock            no work: prints the time-stamp counter itself
 *   stack CALLS N    N chunks of 1000 instructions, CALLS calls below main
 *   plain N          N rounds of an empty loop
 *   marked N         the same loop around a section's begin and end
 *   calls N          N calls of `probed` */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickprof.h>

#define SEPARATE __attribute__((noipa))
#define KEEP() __asm__ volatile("" ::: "memory")

SEPARATE static void chunks(long count)
{
    count *= 20;
    __asm__ volatile("1: .rept 48; nop; .endr; dec %0; jnz 1b" : "+r"(count)::"cc");
}

#define LINK(name, next)                                                                           \
    SEPARATE static void name(long count)                                                          \
    {                                                                                              \
        next(count);                                                                               \
        KEEP();                                                                                    \
    }
LINK(f2, chunks)
LINK(f3, f2)
LINK(f4, f3)
LINK(f5, f4)
LINK(f6, f5)
LINK(f7, f6)
LINK(f8, f7)
LINK(f9, f8)
LINK(f10, f9)
LINK(f11, f10)
LINK(f12, f11)
LINK(f13, f12)
LINK(f14, f13)
static void (*const chains[])(long) = {chunks, f2, f3,  f4,  f5,  f6,  f7,
                                       f8,     f9, f10, f11, f12, f13, f14};

SEPARATE static void plain(long count)
{
    while (count--)
        KEEP();
}

SEPARATE static void marked(long count)
{
    while (count--) {
        PROF_BEGIN("marked");
        KEEP();
        PROF_END("marked");
    }
}

SEPARATE static long probed(long value)
{
    return value * 33;
}

SEPARATE static void calls(long count)
{
    while (count--)
        probed(count);
}

int main(int argc, char **argv)
{
    long count = atol(argv[argc - 1]);
    uint64_t start = __builtin_ia32_rdtsc();
    if (!strcmp(argv[1], "stack"))
        chains[atoi(argv[2]) - 1](count);
    else if (!strcmp(argv[1], "plain"))
        plain(count);
    else if (!strcmp(argv[1], "marked"))
        marked(count);
    else if (!strcmp(argv[1], "calls"))
        calls(count);
    else
        start = 0;
    printf("cycles=%020llu\n", __builtin_ia32_rdtsc() - start);
    return 0;
}
