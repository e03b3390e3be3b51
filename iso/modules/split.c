/* A profile whose right answer is known: the same loop, for 50, 30, 15 and 5 % of the steps. */
#include "demo.h"

#define DEFAULT_ROUNDS 100
#define STEPS_PER_PERCENT 4000UL

const char module_summary[] = "Four functions that take 50, 30, 15 and 5 % of the time";

static __attribute__((noinline)) uint64_t share_50(uint64_t value)
{
    return DEMO_WORK(value, 50 * STEPS_PER_PERCENT);
}

static __attribute__((noinline)) uint64_t share_30(uint64_t value)
{
    return DEMO_WORK(value, 30 * STEPS_PER_PERCENT);
}

static __attribute__((noinline)) uint64_t share_15(uint64_t value)
{
    return DEMO_WORK(value, 15 * STEPS_PER_PERCENT);
}

static __attribute__((noinline)) uint64_t share_5(uint64_t value)
{
    return DEMO_WORK(value, 5 * STEPS_PER_PERCENT);
}

int main(int argc, char **argv)
{
    long rounds = demo_rounds(argc, argv, DEFAULT_ROUNDS);
    uint64_t value = 1;
    for (long round = 0; round < rounds; round++)
        value = share_5(share_15(share_30(share_50(value))));
    if (value != demo_work_result((uint64_t)rounds * 100 * STEPS_PER_PERCENT))
        return demo_fail("split", "the result is wrong");
    printf("split: share_50, share_30, share_15 and share_5 ran %ld times each; checked\n", rounds);
    return 0;
}
