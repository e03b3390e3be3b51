/* Ends badly, in the way that its argument names. A number is returned as the status. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* It spins for some ticks before it says so, so that a test may end it at once. */
__attribute__((noinline)) static void spin(void)
{
    for (int turn = 0; turn < 1000000; turn++)
        __asm__ volatile("");
    puts("spinning");
    for (;;)
        __asm__ volatile("");
}

/* With an empty interrupt table, the first exception resets the machine. */
static void triple_fault(void)
{
    static const char empty_table[10];
    __asm__ volatile("cli; lidt %0; int3" : : "m"(empty_table));
}

int main(int argc, char **argv)
{
    const char *way = argv[argc - 1];
    if (strcmp(way, "spin") == 0)
        spin();
    while (strcmp(way, "chatter") == 0)
        puts("chatter");
    if (strcmp(way, "reset") == 0)
        triple_fault();
    if (strcmp(way, "fault") == 0)
        __builtin_trap();
    for (volatile int turn = 0; turn < 100000; turn++)
        continue;
    return atoi(way);
}
