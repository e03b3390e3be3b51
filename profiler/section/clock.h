/* A CPU's section clock. The profiler reads it before its own work and sets it back afterwards,
 * so that work takes no time on it. Interrupts are off throughout. */
#ifndef PROF_SECTION_CLOCK_H
#define PROF_SECTION_CLOCK_H

#include "profiler/section/counter_hooks.h"

struct prof_timestamp {
    uint64_t tsc, clock;
};

PROF_INLINE uint64_t prof_clock_offset(const struct prof_section_cpu *cpu)
{
    return *(const volatile uint64_t *)&cpu->clock_offset;
}

/* One instruction, so that an NMI's part cannot be lost. */
PROF_INLINE void prof_discount(struct prof_section_cpu *cpu, uint64_t cycles)
{
    __asm__ volatile("{subq %1, %0|sub %0, %1}" : "+m"(cpu->clock_offset) : "r"(cycles) : "cc");
}

/* A tick may fall between reading the counter and the offset. These orders let it lengthen a call,
 * as any interrupt does, but never shorten one, and the assembly keeps the two side by side. */
#ifdef PROF_TEST_MACHINE
#define PROF_READ_CLOCKS(first, second, tsc, offset, cpu)                                          \
    ((tsc) = prof_cycles(), (offset) = prof_clock_offset(cpu))
#else
#define PROF_READ_CLOCKS(first, second, tsc, offset, cpu)                                          \
    __asm__ volatile(first "; " second "; {shl $32, %%rdx; or %%rdx, %0|shl rdx, 32; or %0, rdx}"  \
                     : "=&a"(tsc), "=&r"(offset)                                                   \
                     : "m"((cpu)->clock_offset)                                                    \
                     : "rdx", "cc")
#endif

PROF_INLINE struct prof_timestamp prof_start_time(const struct prof_section_cpu *cpu)
{
    uint64_t tsc, offset;
    PROF_READ_CLOCKS("rdtsc", "mov {%2, %1|%1, %2}", tsc, offset, cpu);
    return (struct prof_timestamp){tsc, tsc + offset};
}

PROF_INLINE struct prof_timestamp prof_end_time(const struct prof_section_cpu *cpu)
{
    uint64_t tsc, offset;
    PROF_READ_CLOCKS("mov {%2, %1|%1, %2}", "rdtsc", tsc, offset, cpu);
    return (struct prof_timestamp){tsc, tsc + offset};
}

/* Sets the clock back, so that it reads `now` once the fixed cost `rest` has passed too. */
PROF_INLINE void prof_set_clock_back(struct prof_section_cpu *cpu, struct prof_timestamp now,
                                     enum prof_cost rest)
{
    uint64_t clock = prof_start_time(cpu).clock;
    prof_discount(cpu, clock - now.clock + prof_sections.costs[rest]);
}

/* The same, and the counters go on too. */
PROF_INLINE void prof_resume_clock(struct prof_section_cpu *cpu, struct prof_timestamp now,
                                   enum prof_cost rest)
{
    PROF_IF_COUNTING(prof_counters_leave(cpu, now.clock, rest));
    prof_set_clock_back(cpu, now, rest);
}

/* The time from `start` to `end` on a section clock, or 0 if it has stepped back. */
PROF_INLINE uint64_t prof_time_between(uint64_t start, uint64_t end)
{
    return (int64_t)(end - start) > 0 ? end - start : 0;
}

#endif
