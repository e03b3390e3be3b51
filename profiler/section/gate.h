/* The gate lets prof_exit wait for markers on other CPUs.
 *
 * Each CPU has a word of two bits, in static memory. A call sets INSIDE, and may touch the block or
 * the port only if it found OPEN set. prof_exit clears OPEN, and waits for INSIDE to clear. A call
 * never waits at the gate, and keeps interrupts off while it is inside, so that wait is short.
 *
 * Calls do not nest, so the next one clears the bit of a call that never returned, as after a stack
 * overflow. The holder of the library's lock needs no gate. */
#ifndef PROF_SECTION_GATE_H
#define PROF_SECTION_GATE_H

#include "profiler/section/state.h"

#define PROF_SECTIONS_INSIDE 1
#define PROF_SECTIONS_OPEN INT32_MIN /* the sign bit, so that setting INSIDE tests it too */

/* Copies of the port's, since a marker must find its CPU before it is inside. Both are 0 while
 * there are no sections. */
extern _Atomic uint64_t prof_cpu_number_at_gs;
extern uint32_t (*prof_current_cpu)(void);

/* The caller's. Interrupts must be off. NULL if there are no sections. */
struct prof_section_cpu *prof_section_cpu(void);

PROF_INLINE void prof_leave_gate(struct prof_section_cpu *cpu)
{
    __atomic_fetch_and(&cpu->gate, ~PROF_SECTIONS_INSIDE, __ATOMIC_RELEASE);
}

/* Interrupts must be off. Leave it only if this was true. */
PROF_INLINE bool prof_enter_gate(struct prof_section_cpu *cpu)
{
    if (PROF_LIKELY(__atomic_or_fetch(&cpu->gate, PROF_SECTIONS_INSIDE, __ATOMIC_ACQUIRE) < 0))
        return true;
    prof_leave_gate(cpu);
    return false;
}

/* The same for the calling CPU, with interrupts turned off in between. NULL if it is closed. */
struct prof_section_cpu *prof_sections_enter(void);
void prof_sections_leave(struct prof_section_cpu *cpu);

#endif
