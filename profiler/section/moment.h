/* Stopping a CPU's own clock while the profiler works. Interrupts are off throughout. */
#ifndef PROF_SECTION_MOMENT_H
#define PROF_SECTION_MOMENT_H

#include "profiler/counter/hooks.h"
#include "profiler/section/state.h"

/* prof_cycles, in one piece: the compiler then spares the markers a few moves. */
PROF_INLINE uint64_t prof_marker_cycles(void)
{
#ifdef PROF_TEST_MACHINE
    return prof_cycles();
#else
    uint64_t cycles;
    __asm__ volatile("rdtsc; shl $32, %%rdx; or %%rdx, %0" : "=a"(cycles) : : "rdx", "cc");
    return cycles;
#endif
}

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

/* A tick may fall between the two readings. These orders let it lengthen a call, as any interrupt
 * does, but never shorten one. */
PROF_INLINE struct prof_moment prof_moment_to_begin(const struct prof_section_cpu *cpu)
{
    uint64_t real = prof_marker_cycles();
    return (struct prof_moment){real, real + prof_own_offset(cpu)};
}

PROF_INLINE struct prof_moment prof_moment_to_end(const struct prof_section_cpu *cpu)
{
    uint64_t offset = prof_own_offset(cpu);
    uint64_t real = prof_marker_cycles();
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
