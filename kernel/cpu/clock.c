/* The time-stamp counter as a clock. */
#include "kernel/cpu/clock.h"

#include "kernel/cpu/panic.h"
#include "profiler/base/numbers.h"

static uint64_t cycles_per_second, cycles_at_boot;

void clock_calibrate(void)
{
    cycles_at_boot = read_tsc();
    cycles_per_second = prof_pit_measure_tsc();
    if (!cycles_per_second)
        refuse_machine("a PIT for its tick and clock; in QEMU, leave out pit=off");
}

uint64_t clock_hz(void)
{
    return cycles_per_second;
}

uint64_t clock_to_ns(uint64_t cycles)
{
    return prof_scale(cycles, PROF_NS_PER_SECOND, cycles_per_second);
}

uint64_t clock_ns(void)
{
    return clock_to_ns(prof_sub_saturating(read_tsc(), cycles_at_boot));
}

uint64_t clock_deadline(uint64_t nanoseconds)
{
    uint64_t now = read_tsc();
    uint64_t cycles = prof_scale(nanoseconds, cycles_per_second, PROF_NS_PER_SECOND);

    return now + prof_min(cycles, UINT64_MAX - now);
}

void clock_spin_ns(uint64_t nanoseconds)
{
    for (uint64_t deadline = clock_deadline(nanoseconds); read_tsc() < deadline;)
        spin_hint();
}
