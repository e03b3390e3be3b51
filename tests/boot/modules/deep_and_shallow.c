/* The same loop, as often, once near main and once argv[1] calls down. */
#include <stdlib.h>

static volatile long sink;

static __attribute__((noipa)) void shallow(long turns)
{
    for (long i = 0; i < turns; i++)
        sink += i;
}

static __attribute__((noipa)) void deep(long turns)
{
    for (long i = 0; i < turns; i++)
        sink += i;
}

static __attribute__((noipa)) void down(int calls, long turns)
{
    if (calls)
        down(calls - 1, turns);
    else
        deep(turns);
    sink++;
}

int main(int argc, char **argv)
{
    for (int round = 0; argc == 2 && round < 10; round++) {
        shallow(1000000);
        down(atoi(argv[1]), 1000000);
    }
    return argc != 2;
}
