/* Wakes on every tick of the scheduler and works for a quarter of a millisecond: the worst case
 * for a sampler with a fixed period. */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define BUSY_NS 250000

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(int argc, char **argv)
{
    for (int ticks = atoi(argv[argc - 1]); ticks; ticks--) {
        usleep(1);
        for (int64_t end = now_ns() + BUSY_NS; now_ns() < end;)
            for (volatile int count = 0; count < 20; count++)
                continue;
    }
    return 0;
}
