/* Tells both the recorder and the sections of task switches and interrupts. */
#include "profiler/record/recorder.h"
#include "profiler/section/stacks.h"

enum prof_status prof_task_switch(uint32_t cpu, struct prof_task *task)
{
    enum prof_status status = prof_check_cpu(cpu);
    if (status != PROF_OK)
        return status;
    if (!task)
        return PROF_ERROR_ARGUMENT;
    if (PROF_WITH_SECTIONS)
        prof_sections_switch(cpu, task);
    prof_tasks_switch(&prof_recorders[cpu], task);
    return PROF_OK;
}

static enum prof_status cross_interrupt_edge(uint32_t cpu, bool entering)
{
    enum prof_status status = prof_check_cpu(cpu);
    if (status != PROF_OK)
        return status;
    prof_tasks_interrupt(&prof_recorders[cpu], entering);
    if (PROF_WITH_SECTIONS)
        prof_sections_interrupt(cpu, entering);
    return PROF_OK;
}

enum prof_status prof_interrupt_begin(uint32_t cpu)
{
    return cross_interrupt_edge(cpu, true);
}

enum prof_status prof_interrupt_end(uint32_t cpu)
{
    return cross_interrupt_edge(cpu, false);
}
