/* Records samples with a weight: the part that all their kinds share.
 *
 * A call such as prof_allocated turns interrupts off and marks its CPU as inside. One that finds
 * the mark set came from an NMI or a fault within another, and is dropped. So no call waits for
 * itself. Inside, it walks the stack into its CPU's draft, and then takes one short lock to add it:
 *
 *     enter -> prof_draft_stack -> prof_weights_lock -> prof_entry_for -> unlock -> leave
 *
 * While the profile is paused, its samples are being read and the map may change. Calls then walk
 * and add nothing, but may end a wait, on a clock that stands still. A pause or a stop first
 * changes the mode, and then waits until no CPU is inside.
 *
 * Waits and ready time are part of a task switch, and use its lock instead: see waits.c. */
#ifndef PROF_RECORD_WEIGHTS_H
#define PROF_RECORD_WEIGHTS_H

#include "profiler/profile/weights.h"
#include "profiler/record/draft.h"
#include "profiler/record/stack_table.h"
#include "profiler/record/tasks.h"

#define PROF_MAX_OWN_KINDS 4 /* PROF_SAMPLE's */
#define PROF_MAX_KINDS (1 + PROF_IRQOFF + PROF_MAX_OWN_KINDS)

/* ---- For the session, which holds the library's lock ---- */

struct prof_weights_plan {
    const char *command; /* for errors */
    struct prof_text own_kinds[PROF_MAX_OWN_KINDS];
    uint32_t own_count;
    uint32_t known_kinds; /* a bit for each enum prof_known_kind */
    uint32_t tables;      /* on each CPU; 0 for no weighted kind */
    uint32_t capacity, tag_capacity, cache_size;
    bool takes_any_kind; /* of PROF_SAMPLE's, for with=all */
    size_t ticks_size, size;
};

/* The advised depth, lowered in a small block, where deep stacks would leave room for few. */
uint32_t prof_depth_for_weights(uint32_t advised);

/* Checks `with`, which may be NULL, and shares out memory that the ticks do not need. If it cannot,
 * it prints why. */
enum prof_status prof_plan_weights(struct prof_weights_plan *plan, const char *command,
                                   const struct prof_text *with, uint32_t depth, uint32_t cpu,
                                   size_t ticks_size);

/* Leaves them paused. */
void prof_weights_start(const struct prof_weights_plan *plan);

/* These two with interrupts off. The second is true if tasks may be blocked at unseen stacks. */
void prof_weights_pause(void);
bool prof_weights_resume(void);

/* The rest while they are paused. The first brings the live profile up to date. */
void prof_weights_publish(void);
void prof_weights_stop(void);
void prof_weights_clear_caches(void);
/* Code has gone, so equal addresses no longer mean an equal stack. */
void prof_weights_forget_addresses(void);

/* ---- For the calls that record ---- */

enum prof_weights_mode {
    PROF_WEIGHTS_STOPPED,
    PROF_WEIGHTS_PAUSED,
    PROF_WEIGHTS_RUNNING
};

/* One task's time on one CPU. The pairs are by PROF_WAITS and PROF_READY. */
struct prof_task_row {
    struct prof_sum off_cpu[2];
    struct prof_sum unseen[2]; /* more of it, which the next report gives a stand-in for a stack */
    uint64_t in_ticks;
};

struct prof_weights_cpu {
    /* Only for this CPU, while it is inside. */
    struct prof_walker walker;
    struct prof_draft draft;
    struct prof_task no_task; /* for a port that reports no switches */

    struct prof_stack_table *tables; /* by the index of the kind, less 1; NULL if not sampled */
    struct prof_stack_entry unseen_locks; /* the weight of waits that began in a pause */

    /* For waits.c, and guarded by `task_lock`. */
    struct prof_run_clock clock;                /* it runs while the tasks are timed */
    struct prof_stack_table *off_cpu_tables[2]; /* of waits, and with=ready of ready time */
    struct prof_task_row *rows;                 /* beside the table of tasks */
    uint64_t ticks_counted;                     /* of the recorder's `own_cycles` */
};

extern struct prof_weights {
    /* Atomic. */
    uint32_t mode;
    uint32_t cpu_count;
    uint32_t (*current_cpu)(void); /* NULL with one CPU */
    uint8_t table_of[PROF_IRQOFF]; /* by enum prof_known_kind: the kind's index, or 0 */
    bool has_own_kinds;
    bool lock;
    uint64_t dropped;
    uint8_t why_dropped;
    bool has_unlisted_wait; /* a task that has no row blocked in this pause */
    uint32_t home_cpu;      /* the first that is sampled */

    /* Fixed while they run. */
    uint32_t number; /* of the profile; a task's state from another is out of date */
    uint32_t tables, first_own_kind, tag_capacity;
    bool takes_any_kind;
    uint64_t salt;                 /* begins each key */
    struct prof_weights_cpu *cpus; /* one that is not sampled has no tables */

    /* Guarded by the lock. */
    struct prof_weights_profile profile;
    uint64_t *tag_keys;
    uint64_t totals[PROF_MAX_KINDS]; /* of the kinds that count */
    struct prof_run_clock clock;
    bool has_run;
} prof_weights;

struct prof_weights_call {
    uint64_t flags;
    uint32_t cpu;
    struct prof_weights_cpu *state; /* NULL unless the call may walk and add */
};

PROF_INLINE void prof_drop_event(enum prof_drop_cause cause)
{
    __atomic_store_n(&prof_weights.why_dropped, cause, __ATOMIC_RELAXED);
    __atomic_fetch_add(&prof_weights.dropped, 1, __ATOMIC_RELAXED);
}

/* The index of a kind that is being recorded, or 0. */
PROF_INLINE uint32_t prof_table_of(enum prof_known_kind kind)
{
    return __atomic_load_n(&prof_weights.table_of[kind], __ATOMIC_RELAXED);
}

PROF_INLINE void prof_weights_leave(const struct prof_weights_call *call)
{
    PROF_STORE(prof_recorders[call->cpu].is_in_weights, false);
    prof_interrupts_restore(call->flags);
}

/* Leave only if it was true. */
PROF_INLINE bool prof_weights_enter(struct prof_weights_call *call)
{
    call->flags = prof_interrupts_off();
    uint32_t cpu_count = PROF_LOAD(prof_weights.cpu_count); /* first, since it is stored last */
    uint32_t (*current_cpu)(void) = PROF_LOAD(prof_weights.current_cpu);
    call->cpu = current_cpu ? current_cpu() : 0;
    if (PROF_UNLIKELY(call->cpu >= cpu_count ||
                      __atomic_exchange_n(&prof_recorders[call->cpu].is_in_weights, true,
                                          __ATOMIC_SEQ_CST))) {
        prof_drop_event(PROF_DROP_NESTED);
        prof_interrupts_restore(call->flags);
        return false;
    }
    uint32_t mode = __atomic_load_n(&prof_weights.mode, __ATOMIC_SEQ_CST);
    if (PROF_UNLIKELY(mode == PROF_WEIGHTS_STOPPED)) {
        prof_weights_leave(call);
        return false;
    }
    struct prof_weights_cpu *state = &prof_weights.cpus[call->cpu];
    call->state = mode == PROF_WEIGHTS_RUNNING && state->tables ? state : NULL;
    return true;
}

PROF_INLINE void prof_weights_lock(void)
{
    while (__atomic_exchange_n(&prof_weights.lock, true, __ATOMIC_ACQUIRE))
        prof_spin_hint();
}

PROF_INLINE void prof_weights_unlock(void)
{
    PROF_STORE(prof_weights.lock, false);
}

/* It needs the lock. */
PROF_INLINE uint64_t prof_weights_now(void)
{
    bool is_running = __atomic_load_n(&prof_weights.mode, __ATOMIC_RELAXED) == PROF_WEIGHTS_RUNNING;
    return is_running ? prof_advance_run_clock(&prof_weights.clock, prof_cycles())
                      : prof_weights.clock.now;
}

PROF_INLINE struct prof_task *prof_running_task(uint32_t cpu)
{
    struct prof_task *task = __atomic_load_n(&prof_recorders[cpu].task, __ATOMIC_RELAXED);
    return task ? task : &prof_weights.cpus[cpu].no_task;
}

/* Walks into the CPU's draft, which has been begun. `frame` is that of the public function. */
void prof_draft_caller(const struct prof_weights_call *call, const uint64_t *frame);

/* ---- With the lock ---- */

/* This and prof_entry_for count one event, or drop it and return NULL. */
struct prof_stack_entry *prof_new_entry_for(struct prof_stack_table *table,
                                            const struct prof_draft *draft);

/* Moves the sum so far to the task's "[stack not seen]", and returns it. It uses the CPU's draft.
 */
uint64_t prof_add_unseen(struct prof_weights_cpu *cpu, struct prof_stack_table *table,
                         uint32_t task, struct prof_sum *sum, uint64_t now);

PROF_INLINE struct prof_stack_entry *prof_entry_for(struct prof_stack_table *table,
                                                    const struct prof_draft *draft)
{
    struct prof_stack_entry *entry = prof_find_stack(table, draft->key);
    if (PROF_UNLIKELY(!entry))
        return prof_new_entry_for(table, draft);
    entry->events++;
    return entry;
}

#endif
