/* Tasks' time off the CPU, by task and by stack. */
#ifndef PROF_RECORD_WAITS_H
#define PROF_RECORD_WAITS_H

#include "profiler/record/weights.h"

/* For weights.c, while the profile is paused. It publishes from inside. */
void prof_waits_start(void);
void prof_waits_publish(void);
void prof_waits_stop(void);
/* True if a task is blocked at a stack that was not seen. With interrupts off. */
bool prof_waits_lack_stacks(void);

/* For tasks.c, with the lock. */
void prof_waits_resume(struct prof_recorder *recorder, uint64_t cycles);

/* The rest of prof_tasks_switch and prof_tasks_switch_for while they are on. They have the lock,
 * and release it. */
void prof_switch_with_waits(struct prof_recorder *recorder, struct prof_task *next);
void prof_switch_for_reason(struct prof_recorder *recorder, struct prof_task *next,
                            const char *reason, const struct prof_context *context,
                            const uint64_t *frame);

/* prof_task_killed's part for locks. */
void prof_end_lock_waits(struct prof_task *task);

#endif
