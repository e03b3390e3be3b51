/* In a build without weights or waits, a port and its code still link, and the calls do nothing. */
#include "profiler/library/library.h"

#if !PROF_WITH_WEIGHTS

void prof_sample_add(const char *kind, const char *unit, uint64_t count)
{
    (void)kind;
    (void)unit;
    (void)count;
}

void prof_allocated(uint64_t bytes, const void *caller)
{
    (void)bytes;
    (void)caller;
}

#endif

#if !PROF_WITH_WAITS

enum prof_status prof_task_switch_for(uint32_t cpu, struct prof_task *task, const char *reason,
                                      const struct prof_context *context)
{
    (void)reason;
    (void)context;
    return prof_task_switch(cpu, task);
}

void prof_task_wake(struct prof_task *task)
{
    (void)task;
}

void prof_task_killed(struct prof_task *task)
{
    (void)task;
}

void prof_lock_wait_begin(const char *lock, const char *holder)
{
    (void)lock;
    (void)holder;
}

void prof_lock_wait_end(void)
{
}

#endif
