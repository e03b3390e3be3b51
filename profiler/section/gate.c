#include "profiler/section/gate.h"

_Atomic uint64_t prof_cpu_number_at_gs;
uint32_t (*prof_current_cpu)(void);

bool prof_has_sections(void)
{
    return PROF_LOAD(prof_current_cpu) != NULL;
}

struct prof_section_cpu *prof_section_cpu(void)
{
    uint32_t (*current_cpu)(void) = PROF_LOAD(prof_current_cpu);
    return current_cpu ? &prof_section_cpus[current_cpu()] : NULL;
}

struct prof_section_cpu *prof_sections_enter(void)
{
    uint64_t flags = prof_interrupts_off();
    struct prof_section_cpu *cpu = prof_section_cpu();
    if (!cpu || !prof_enter_gate(cpu)) {
        prof_interrupts_restore(flags);
        return NULL;
    }
    cpu->saved_flags = (uint32_t)flags;
    return cpu;
}

void prof_sections_leave(struct prof_section_cpu *cpu)
{
    uint64_t flags = cpu->saved_flags;
    prof_leave_gate(cpu);
    prof_interrupts_restore(flags);
}
