/* Tasks' time off the CPU, by task and by stack. */
#ifndef PROF_RECORD_WAITS_H
#define PROF_RECORD_WAITS_H

#include "profiler/record/weights.h"

/* Guarded by its recorder's `task_lock`. The pairs are by PROF_WAITS and PROF_READY. */
struct prof_waits_cpu {
    struct prof_run_clock clock;        /* it runs while the tasks are timed */
    struct prof_stack_table *tables[2]; /* the second is NULL without with=ready */
    struct prof_sum (*tasks)[2];        /* beside the table of tasks */
    struct prof_walker *walker;
    bool *is_inside; /* this CPU's, in prof_weights */
    struct prof_draft draft;
};

/* For weights.c, while the profile is paused. */
void prof_waits_start(void);
void prof_waits_publish(void);
void prof_waits_stop(void);

PROF_INLINE bool prof_are_waits_on(void)
{
    return prof_table_of(PROF_WAITS);
}

/* Each is prof_tasks_switch, for use while they are on. `frame` is that of prof_task_switch_for. */
void prof_switch_with_waits(struct prof_recorder *recorder, struct prof_task *next);
void prof_switch_for_reason(struct prof_recorder *recorder, struct prof_task *next,
                            const char *reason, const struct prof_context *context,
                            const uint64_t *frame);

/* prof_task_killed's part for locks. */
void prof_end_lock_waits(struct prof_task *task);

#endif
