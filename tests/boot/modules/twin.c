/* Counts in its data, its thread-locals and its heap while another run of it does the same. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile int in_data = 100;
static _Thread_local volatile int in_thread = 200;

int main(int argc, char **argv)
{
    volatile int *in_heap = calloc(1, sizeof(int));
    double sum = 0;
    for (int step = 0; step < 20; step++) {
        in_data++, in_thread++, ++*in_heap;
        for (int term = 0; term < 1000; term++)
            sum += atoi(argv[argc - 1]) / 4.0;
        usleep(1000);
    }
    printf("twin at %p: %d %d %d %.0f\n", (void *)&in_data, in_data, in_thread, *in_heap, sum);
    return 0;
}
