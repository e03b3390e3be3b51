/* Slow, but hardly ever on the CPU: it sleeps as a driver would wait for a disk. Of its time, 75 %
 * goes to reading blocks one by one, and 25 % to flushing a log. Only its waits show that. */
#define _DEFAULT_SOURCE
#include "demo.h"

#include <string.h>
#include <tickprof.h>
#include <unistd.h>

#define DEFAULT_ROUNDS 25
#define BLOCKS_A_RECORD 3
#define BLOCK_SIZE 4096
#define DISK_MICROSECONDS 4500 /* a sleep ends at the scheduler's next tick, so this takes 5 ms */

const char module_summary[] = "Slow only by waiting: 75 % for reads, 25 % for a log";

static long requests;

static __attribute__((noinline)) void wait_for_disk(void)
{
    usleep(DISK_MICROSECONDS);
    requests++;
}

static __attribute__((noinline)) void read_block(unsigned char *block, int number)
{
    wait_for_disk();
    memset(block, number, BLOCK_SIZE);
    __asm__ volatile("" : : "r"(block) : "memory");
    PROF_SAMPLE("disk", "bytes", BLOCK_SIZE);
}

/* The sum of each block's last byte; negative without memory. */
static __attribute__((noinline)) long load_record(void)
{
    long sum = 0;
    unsigned char *block = malloc(BLOCK_SIZE);
    for (int number = 1; block && number <= BLOCKS_A_RECORD; number++) {
        read_block(block, number);
        sum += block[BLOCK_SIZE - 1];
    }
    free(block);
    return sum ? sum : -1;
}

static __attribute__((noinline)) void flush_log(void)
{
    wait_for_disk();
    PROF_SAMPLE("disk", "bytes", BLOCK_SIZE / 8);
}

int main(int argc, char **argv)
{
    long rounds = demo_rounds(argc, argv, DEFAULT_ROUNDS);
    for (long round = 0; round < rounds; round++) {
        if (load_record() != BLOCKS_A_RECORD * (BLOCKS_A_RECORD + 1) / 2)
            return demo_fail("sleepy", "a record is wrong");
        flush_log();
    }
    printf("sleepy: waited for the disk %ld times; checked\n", requests);
    return 0;
}
