/* The time-stamp counter as a clock. */
#include "kernel/cpu/clock.h"

#include "kernel/cpu/cpu.h"
#include "kernel/cpu/panic.h"
#include "profiler/core/numbers.h"

static uint64_t cycles_per_second, cycles_at_boot;

void clock_calibrate(void)
{
    cycles_at_boot = prof_cycles();
    cycles_per_second = prof_pit_measure_tsc();
    if (!cycles_per_second)
        panic("this machine has no PIT, which is both the profiler's tick and the clock's measure");
}

uint64_t clock_hz(void)
{
    return cycles_per_second;
}

static uint64_t to_ns(uint64_t cycles)
{
    return prof_scale(cycles, PROF_NS_PER_SECOND, cycles_per_second);
}

uint64_t clock_ns(void)
{
    return to_ns(prof_excess(prof_cycles(), cycles_at_boot));
}

uint64_t clock_thread_ns(void)
{
    uint64_t flags = prof_interrupts_off();
    const struct cpu *cpu = this_cpu();
    uint64_t cycles = cpu->current->cycles + prof_excess(prof_cycles(), cpu->switched_at);

    prof_interrupts_restore(flags);
    return to_ns(cycles);
}

uint64_t clock_deadline(uint64_t nanoseconds)
{
    uint64_t now = prof_cycles();
    uint64_t cycles = prof_scale(nanoseconds, cycles_per_second, PROF_NS_PER_SECOND);

    return now + prof_min(cycles, UINT64_MAX - now);
}

void clock_spin_ns(uint64_t nanoseconds)
{
    for (uint64_t deadline = clock_deadline(nanoseconds); prof_cycles() < deadline;)
        prof_spin_hint();
}
