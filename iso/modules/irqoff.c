/* Holds a spin lock, with interrupts off, for 30 % of its time. A profiler on an ordinary timer
 * interrupt sees none of that, and charges it to the code that turns interrupts on again. */
#include "demo.h"

#include <stdatomic.h>

#define DEFAULT_ROUNDS 100
#define STEPS_PER_PERCENT 4000UL
#define INTERRUPT_FLAG 0x200

const char module_summary[] = "A lock held with interrupts off for 30 % of the time";

static atomic_flag lock = ATOMIC_FLAG_INIT;
static uint64_t value = 1;
static long rounds_with_interrupts_off;

static __attribute__((noinline)) void take_lock(void)
{
    __asm__ volatile("cli" ::: "memory");
    while (atomic_flag_test_and_set(&lock))
        __builtin_ia32_pause();
}

static __attribute__((noinline)) void release_lock(void)
{
    atomic_flag_clear(&lock);
    __asm__ volatile("sti" ::: "memory");
}

static __attribute__((noinline)) void work_under_lock(void)
{
    value = DEMO_WORK(value, 30 * STEPS_PER_PERCENT);
    rounds_with_interrupts_off += !(__builtin_ia32_readeflags_u64() & INTERRUPT_FLAG);
}

static __attribute__((noinline)) void work_unlocked(void)
{
    value = DEMO_WORK(value, 70 * STEPS_PER_PERCENT);
}

int main(int argc, char **argv)
{
    long rounds = demo_rounds(argc, argv, DEFAULT_ROUNDS);
    for (long round = 0; round < rounds; round++) {
        take_lock();
        work_under_lock();
        release_lock();
        work_unlocked();
    }
    if (rounds_with_interrupts_off != rounds)
        return demo_fail("irqoff", "interrupts came on under the lock");
    if (value != demo_work_result((uint64_t)rounds * 100 * STEPS_PER_PERCENT))
        return demo_fail("irqoff", "the result is wrong");
    printf("irqoff: work_under_lock ran %ld times, 30 %% of the work, interrupts off; checked\n",
           rounds);
    return 0;
}
