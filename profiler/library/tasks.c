/* Tells the recorder, the waits and the sections of task switches and interrupts. */
#include "profiler/record/tasks.h"
#include "profiler/section/stacks.h"

PROF_INLINE enum prof_status check_switch(uint32_t cpu, const struct prof_task *task)
{
    enum prof_status status = prof_check_cpu(cpu);
    return status == PROF_OK && !task ? PROF_ERROR_ARGUMENT : status;
}

enum prof_status prof_task_switch(uint32_t cpu, struct prof_task *task)
{
    enum prof_status status = check_switch(cpu, task);
    if (status != PROF_OK)
        return status;
    if (PROF_WITH_SECTIONS)
        prof_sections_switch(cpu, task);
    prof_tasks_switch(&prof_recorders[cpu], task);
    return PROF_OK;
}

#if PROF_WITH_WAITS
PROF_NOINLINE enum prof_status prof_task_switch_for(uint32_t cpu, struct prof_task *task,
                                                    const char *reason,
                                                    const struct prof_context *context)
{
    enum prof_status status = check_switch(cpu, task);
    if (status != PROF_OK)
        return status;
    /* First, so that a walk is the leaving task's time in its sections too. */
    prof_tasks_switch_for(&prof_recorders[cpu], task, reason, context, __builtin_frame_address(0));
    if (PROF_WITH_SECTIONS)
        prof_sections_switch(cpu, task);
    return PROF_OK;
}
#endif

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
