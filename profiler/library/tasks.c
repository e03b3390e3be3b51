/* Tells the recorder, the waits and the sections of task switches and interrupts. */
#include "profiler/record/waits.h"
#include "profiler/section/stacks.h"

PROF_INLINE enum prof_status begin_switch(uint32_t cpu, struct prof_task *task)
{
    enum prof_status status = prof_check_cpu(cpu);
    if (status != PROF_OK)
        return status;
    if (!task)
        return PROF_ERROR_ARGUMENT;
    if (PROF_WITH_SECTIONS)
        prof_sections_switch(cpu, task);
    return PROF_OK;
}

enum prof_status prof_task_switch(uint32_t cpu, struct prof_task *task)
{
    enum prof_status status = begin_switch(cpu, task);
    if (status != PROF_OK)
        return status;
    if (PROF_WITH_WAITS && PROF_UNLIKELY(prof_are_waits_on())) {
        prof_switch_with_waits(&prof_recorders[cpu], task);
        return PROF_OK;
    }
    if (PROF_WITH_WAITS)
        __atomic_store_n(&task->waits.has_run, true, __ATOMIC_RELAXED);
    prof_tasks_switch(&prof_recorders[cpu], task);
    return PROF_OK;
}

#if PROF_WITH_WAITS
PROF_NOINLINE enum prof_status prof_task_switch_for(uint32_t cpu, struct prof_task *task,
                                                    const char *reason,
                                                    const struct prof_context *context)
{
    if (PROF_LIKELY(!prof_are_waits_on()))
        return prof_task_switch(cpu, task);
    enum prof_status status = begin_switch(cpu, task);
    if (status == PROF_OK)
        prof_switch_for_reason(&prof_recorders[cpu], task, reason, context,
                               __builtin_frame_address(0));
    return status;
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
