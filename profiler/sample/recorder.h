/* Each CPU's recorder: its array of samples, and the tasks that they name.
 *
 * The array is made of equal slots: a header word, the interrupted address, then `depth` callers.
 * Only the CPU's own tick writes it. Others may touch it while they hold its gate closed. */
#ifndef PROF_SAMPLE_RECORDER_H
#define PROF_SAMPLE_RECORDER_H

#include "profiler/core/library.h"
#include "profiler/sample/unwind.h"

/* A slot's header, from the low bits: callers, enum prof_stack_end, the task's row, the time. */
#define PROF_HEADER_CALLERS_MASK 0x7FU
#define PROF_HEADER_END_SHIFT 7
#define PROF_HEADER_END_MASK 3U
#define PROF_HEADER_TASK_SHIFT 9
#define PROF_HEADER_TASK_MASK 0x7FFU
#define PROF_HEADER_TIME_SHIFT 20
#define PROF_TIME_UNIT_SHIFT 8 /* time is kept in units of 256 cycles: 17 days at 3 GHz */

enum prof_gate {
    PROF_GATE_CLOSED,
    PROF_GATE_OPEN,
    PROF_GATE_IN_TICK
};

/* The first rows of every CPU's table of tasks. */
enum prof_task_row_number {
    PROF_ROW_IDLE,
    PROF_ROW_INTERRUPTS, /* handlers that ran while the CPU was idle */
    PROF_ROW_OTHER,      /* tasks that came after the table was full */
    PROF_FIXED_ROWS
};

/* The id of the rows above, and of a row that holds all further tasks of one name. */
#define PROF_NO_TASK_ID 0xFFFFFFFFU

struct prof_task_row {
    uint64_t cycles; /* on the CPU while sampling, where the port reports switches */
    uint32_t id;
    char name[52]; /* empty in an unused row */
};

struct prof_recorder {
    /* Guarded by the gate. */
    uint32_t gate;
    uint32_t depth;
    uint64_t *next_slot, *slots_end, *slots;
    uint64_t slot_words;
    uint64_t capacity; /* in slots */
    uint64_t seen_while_full;
    uint64_t random;
    uint64_t started_at;
    struct prof_unwind_cache unwind_cache;
    bool lacked_stack_bounds;

    /* Only the tick writes these. */
    bool knows_tasks;
    uint64_t ticks_not_recorded;

    /* Guarded by `task_lock` where the port reports switches, else by the gate. */
    bool task_lock;
    bool timing_tasks;
    uint32_t interrupt_nesting;
    struct prof_task *task;
    uint32_t task_row;
    uint32_t row_capacity, rows_used;
    uint64_t charged_until;
    struct prof_task_row *rows;
} __attribute__((aligned(16)));

extern struct prof_recorder *prof_recorders;
extern uint32_t prof_recorder_count; /* 0 before prof_init */

PROF_INLINE uint64_t prof_samples_kept(const struct prof_recorder *recorder)
{
    if (!recorder->slots)
        return 0;
    return (uint64_t)(recorder->next_slot - recorder->slots) / recorder->slot_words;
}

PROF_INLINE uint64_t prof_samples_seen(const struct prof_recorder *recorder)
{
    return prof_samples_kept(recorder) + recorder->seen_while_full;
}

/* The task's row in this CPU's table, which it gets on first sight. */
uint32_t prof_task_row(struct prof_recorder *recorder, uint32_t id, const char *name);

/* These three need the gate closed. */
void prof_tasks_clear(struct prof_recorder *recorder);
void prof_tasks_start_timing(struct prof_recorder *recorder, uint64_t now);
void prof_tasks_stop_timing(struct prof_recorder *recorder, uint64_t now);

#endif
