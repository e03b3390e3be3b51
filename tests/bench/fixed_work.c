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

#include "work.h"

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
