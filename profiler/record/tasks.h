/* Each CPU's table of the tasks that ran on it, and their time by the clock. */
#ifndef PROF_RECORD_TASKS_H
#define PROF_RECORD_TASKS_H

#include "profiler/record/recorder.h"

/* With interrupts off, and never in an NMI. Only the session holds two at once. */
PROF_INLINE void prof_lock_tasks(struct prof_recorder *recorder)
{
    while (PROF_UNLIKELY(__atomic_exchange_n(&recorder->task_lock, true, __ATOMIC_ACQUIRE)))
        prof_spin_hint();
}

PROF_INLINE void prof_unlock_tasks(struct prof_recorder *recorder)
{
    PROF_STORE(recorder->task_lock, false);
}

/* The task's index in this CPU's table, which it gets on first sight. */
uint32_t prof_task_index(struct prof_recorder *recorder, uint32_t id, const char *name);
/* The same, but it adds none: PROF_TASK_OTHER then. */
uint32_t prof_known_task_index(struct prof_recorder *recorder, const struct prof_task *task);

/* These three need the gate closed. */
void prof_tasks_init(struct prof_recorder *recorder, struct prof_task_entry *tasks,
                     uint32_t capacity);
void prof_tasks_clear(struct prof_recorder *recorder);
/* With interrupts off. It stops all at one moment, and returns that. */
uint64_t prof_tasks_stop_timing(struct prof_recorder *recorders, uint32_t count);

/* On the recorder's CPU, with interrupts off. `frame` is that of prof_task_switch_for. */
void prof_tasks_switch(struct prof_recorder *recorder, struct prof_task *task);
void prof_tasks_switch_for(struct prof_recorder *recorder, struct prof_task *task,
                           const char *reason, const struct prof_context *context,
                           const uint64_t *frame);
void prof_tasks_interrupt(struct prof_recorder *recorder, bool entering);

/* ---- For a caller that has the lock ---- */

/* It needs the gate closed. */
void prof_tasks_start_timing(struct prof_recorder *recorder, uint64_t now);

struct prof_task_clock {
    uint64_t cycles, in_ticks;
};

/* Reads both as one, or a tick between them would move time from one task to the next. */
PROF_INLINE struct prof_task_clock prof_read_task_clock(const struct prof_recorder *recorder)
{
    struct prof_task_clock clock;
    do {
        clock.in_ticks = PROF_LOAD(recorder->own_cycles);
        clock.cycles = prof_cycles();
    } while (PROF_UNLIKELY(clock.in_ticks != PROF_LOAD(recorder->own_cycles)));
    return clock;
}

uint64_t prof_now_without_ticks(const struct prof_recorder *recorder);

/* Gives the time up to `now`, which is without ticks, to the task of `task_index`. */
void prof_charge_running_task(struct prof_recorder *recorder, uint64_t now);

PROF_INLINE void prof_note_running_task(struct prof_recorder *recorder)
{
    const struct prof_task *task = recorder->task;
    uint32_t index = task->idle ? PROF_TASK_IDLE : prof_task_index(recorder, task->id, task->name);
    PROF_STORE(recorder->task_index, index);
}

PROF_INLINE void prof_charge_switch(struct prof_recorder *recorder, uint64_t now)
{
    prof_charge_running_task(recorder, now);
    prof_note_running_task(recorder);
}

/* From here on the tick leaves the table alone, so it cannot race with a switch's lookup. */
PROF_INLINE void prof_note_first_switch(struct prof_recorder *recorder)
{
    __atomic_store_n(&recorder->task_index, PROF_TASK_OTHER, __ATOMIC_RELAXED);
    recorder->charged_until = prof_now_without_ticks(recorder);
}

/* True if tasks are timed: then call prof_charge_switch. */
PROF_INLINE bool prof_change_task(struct prof_recorder *recorder, struct prof_task *task)
{
    if (PROF_UNLIKELY(!recorder->task))
        prof_note_first_switch(recorder);
    PROF_STORE(recorder->task, task);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (PROF_WITH_WAITS)
        __atomic_store_n(&task->waits.has_run, true, __ATOMIC_RELAXED);
    return recorder->timing_tasks;
}

#endif
