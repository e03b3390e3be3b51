/* Two functions of one hot line each. The argument is the second's work, in percent of the first's.
 */
#include <stdlib.h>

#define STEPS_PER_PERCENT 2000UL
#define ROUNDS 50

#define SPIN(steps) __asm__ volatile("mov %0, %%rcx; 1: dec %%rcx; jnz 1b" : : "r"(steps) : "rcx")

__attribute__((noinline)) void steady(void)
{
    SPIN(100 * STEPS_PER_PERCENT); /* steady's line */
}

__attribute__((noinline)) void tunable(unsigned long percent)
{
    SPIN(percent * STEPS_PER_PERCENT); /* tunable's line */
}

int main(int argc, char **argv)
{
    unsigned long percent = argc > 1 ? strtoul(argv[1], NULL, 10) : 100;
    for (int round = 0; round < ROUNDS; round++) {
        steady();
        tunable(percent); /* the call */
    }
    return 0;
}
