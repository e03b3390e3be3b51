/* Each CPU's recorder, which writes that CPU's part of the live profile.
 *
 * A tick may be an NMI, so it cannot wait for a lock. Instead each recorder has a gate:
 *
 *     CLOSED --resume--> OPEN --tick--> IN_TICK
 *        ^---- pause ----'  ^------------'
 *
 * A tick that finds the gate anything but open records nothing. A pause waits for the gate to be
 * open, which is at most one tick long, and then closes it. So whoever has paused may read and
 * change the samples, and a tick never waits. */
#ifndef PROF_RECORD_RECORDER_H
#define PROF_RECORD_RECORDER_H

#include "profiler/base/config.h"
#include "profiler/profile/profile.h"
#include "profiler/x86/instructions.h"

/* Only ProfTop and the trace ask when a CPU was idle. */
#define PROF_KEEPS_IDLE_SPANS (PROF_WITH_VIEWS || PROF_WITH_EXPORTS)

enum prof_gate {
    PROF_GATE_CLOSED,
    PROF_GATE_OPEN,
    PROF_GATE_IN_TICK
};

struct prof_recorder {
    /* Guarded by the gate. */
    uint32_t gate;
    uint32_t depth;
    struct prof_sample *next_sample, *samples_end, *samples;
    uint64_t sample_size;
    uint64_t capacity; /* in samples */
    uint64_t seen_while_full;
    uint64_t random;
    uint64_t started_at;
    uint64_t idle_ticks;
    struct prof_idle_spans idle;
    struct prof_idle_span *open_idle_span; /* NULL unless the last tick was idle */
    uint64_t tick_began_at, tick_cycles;   /* of the last tick */
    uint64_t ticks_skipped, skipped_wait;  /* the cycles for which they held the timer up */
    uint64_t own_cycles;                   /* of all ticks; it may be read atomically */
    struct prof_unwind_cache unwind_cache;
    bool tick_names_tasks, lacked_flags;

    /* Atomic. Only this CPU and prof_init write them. */
    bool has_ticked_while_closed;
    bool is_in_weights; /* see weights.h */
    uint32_t interrupt_nesting;

    /* Guarded by `task_lock` where the port reports switches, else by the gate. `task`,
     * `task_index` and `timing_tasks` may be read atomically without it. */
    struct prof_task_entry *tasks;
    struct prof_task *task;
    uint64_t charged_until;         /* on a clock that stands still in the tick */
    struct prof_weights_cpu *waits; /* NULL unless this CPU records them */
    uint64_t waits_owner;           /* 0 unless any CPU does; see waits.c */
    uint32_t task_index;            /* it stays at idle in a port that reports no switches */
    uint32_t task_capacity, tasks_used;
    bool timing_tasks;
    bool has_task_times; /* a switch was reported before the profile ended */
    bool task_lock;
} __attribute__((aligned(64)));

/* Not in the block, so that a late tick or switch finds a closed gate after prof_exit too. */
extern struct prof_recorder prof_recorders[PROF_MAX_CPUS];
extern uint32_t prof_recorder_count; /* atomic; 0 before prof_init */

/* PROF_OK if that CPU has a recorder. Any context. */
PROF_INLINE enum prof_status prof_check_cpu(uint32_t cpu)
{
    uint32_t count = __atomic_load_n(&prof_recorder_count, __ATOMIC_ACQUIRE);
    return PROF_LIKELY(cpu < count) ? PROF_OK : count ? PROF_ERROR_CPU : PROF_ERROR_NOT_READY;
}

#endif
