/* Stopping a CPU's own clock while the profiler works. Interrupts are off throughout. */
#ifndef PROF_SECTION_MOMENT_H
#define PROF_SECTION_MOMENT_H

#include "profiler/counter/hooks.h"
#include "profiler/section/state.h"

struct prof_moment {
    uint64_t real, own;
};

PROF_INLINE uint64_t prof_own_offset(const struct prof_section_cpu *cpu)
{
    return *(const volatile uint64_t *)&cpu->own_offset;
}

/* One instruction, so that an NMI's part cannot be lost. */
PROF_INLINE void prof_add_own_cost(struct prof_section_cpu *cpu, uint64_t cycles)
{
    __asm__ volatile("subq %1, %0" : "+m"(cpu->own_offset) : "r"(cycles) : "cc");
}

/* A tick may fall between reading the counter and the offset. These orders let it lengthen a call,
 * as any interrupt does, but never shorten one, and the assembly keeps the two side by side. */
#ifdef PROF_TEST_MACHINE
#define PROF_READ_CLOCKS(first, second, real, offset, cpu)                                         \
    ((real) = prof_cycles(), (offset) = prof_own_offset(cpu))
#else
#define PROF_READ_CLOCKS(first, second, real, offset, cpu)                                         \
    __asm__ volatile(first "; " second "; shl $32, %%rdx; or %%rdx, %0"                            \
                     : "=&a"(real), "=&r"(offset)                                                  \
                     : "m"((cpu)->own_offset)                                                      \
                     : "rdx", "cc")
#endif

PROF_INLINE struct prof_moment prof_moment_to_begin(const struct prof_section_cpu *cpu)
{
    uint64_t real, offset;
    PROF_READ_CLOCKS("rdtsc", "mov %2, %1", real, offset, cpu);
    return (struct prof_moment){real, real + offset};
}

PROF_INLINE struct prof_moment prof_moment_to_end(const struct prof_section_cpu *cpu)
{
    uint64_t real, offset;
    PROF_READ_CLOCKS("mov %2, %1", "rdtsc", real, offset, cpu);
    return (struct prof_moment){real, real + offset};
}

/* Lets the own clock go on from `moment`, once the rest of the way out has passed. */
PROF_INLINE void prof_resume_from(struct prof_section_cpu *cpu, struct prof_moment moment,
                                  enum prof_cost rest)
{
    PROF_IF_COUNTING(prof_counters_leave(cpu, moment.own, rest));
    uint64_t own = prof_moment_to_begin(cpu).own;
    prof_add_own_cost(cpu, own - moment.own + prof_sections.costs[rest]);
}

/* The time from `start` to `end` on an own clock, or 0 if it has stepped back. */
PROF_INLINE uint64_t prof_own_time(uint64_t start, uint64_t end)
{
    return (int64_t)(end - start) > 0 ? end - start : 0;
}

#endif
