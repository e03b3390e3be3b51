/* A module that prints the cycles of N waits, CALLS calls below main: waits CALLS N.
 * It is linked against the kernel's own symbols, to stand in for its scheduler. */
#include <stdio.h>
#include <stdlib.h>
#include <tickprof_port.h>

#include "waits.h"
#include "work.h"

int main(int argc, char **argv)
{
    sleeper.stack_high = ((uint64_t)__builtin_frame_address(0) | 0xFFF) + 1;
    sleeper.stack_low = sleeper.stack_high - 0x4000;
    is_waiting = true;
    __asm__ volatile("cli" ::: "memory");
    prof_task_switch(0, &sleeper);
    uint64_t start = __builtin_ia32_rdtsc();
    chains[atoi(argv[argc - 2]) - 1](atol(argv[argc - 1]));
    printf("cycles=%020llu\n", __builtin_ia32_rdtsc() - start);
    return 0;
}
