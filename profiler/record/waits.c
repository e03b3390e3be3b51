/*     RUNNING --switch for a reason--> BLOCKED --wake--> READY --switch--> RUNNING
 *        '------------- any other switch -----------------^
 *
 * Each interval is open in two sums: its task's time, and its stack's weight. One whose beginning
 * was not seen, as before the profile or in a pause, has neither. Its length is kept in the task,
 * and counts once that runs again. So a task that has ended counts no further.
 *
 * A task's state and sums belong to the CPU that it last ran on, and need that CPU's `task_lock`.
 * Its `owner` names that CPU and the profile, so one comparison says that its state is current.
 * A switch has the lock and the time already, so running, ready and blocked time leave no gap. */
#include "profiler/record/waits.h"

#include "profiler/record/session.h"

#define PROF_PREEMPTED "preempted"
#define PROF_UNSEEN "stack not seen"

enum task_state {
    TASK_BLOCKED = PROF_WAITS,
    TASK_READY = PROF_READY,
    TASK_RUNNING,
    TASK_NEW,   /* it has not run where it is sampled */
    TASK_UNSEEN /* off the CPU since the profile began; what comes next tells why */
};

/* ---- A task's state ---- */

/* A task that has not run yet belongs to the first. */
PROF_INLINE struct prof_recorder *lock_cpu_of(const struct prof_task *task)
{
    for (;;) {
        uint64_t owner = __atomic_load_n(&task->waits.owner, __ATOMIC_RELAXED);
        struct prof_recorder *recorder = &prof_recorders[owner % PROF_MAX_CPUS];
        prof_lock_tasks(recorder);
        if (PROF_LIKELY(__atomic_load_n(&task->waits.owner, __ATOMIC_RELAXED) == owner))
            return recorder;
        prof_unlock_tasks(recorder);
    }
}

PROF_INLINE bool owns_task(const struct prof_recorder *recorder, const struct prof_task *task)
{
    return __atomic_load_n(&task->waits.owner, __ATOMIC_ACQUIRE) == recorder->waits_owner;
}

PROF_INLINE uint64_t time_on(const struct prof_recorder *recorder)
{
    struct prof_run_clock *clock = &recorder->waits->clock;
    return PROF_LIKELY(recorder->timing_tasks) ? prof_advance_run_clock(clock, prof_cycles())
                                               : clock->now;
}

static void reset_waits(struct prof_task_waits *waits, enum task_state state)
{
    waits->time = NULL;
    waits->since = waits->uncounted[TASK_BLOCKED] = waits->uncounted[TASK_READY] = 0;
    waits->state = (uint8_t)state;
}

static void meet_task_off_cpu(struct prof_task_waits *waits)
{
    reset_waits(waits, PROF_LOAD(waits->has_run) ? TASK_UNSEEN : TASK_NEW);
}

static PROF_NOINLINE void begin_unseen(struct prof_task_waits *waits, enum task_state state,
                                       uint64_t now)
{
    waits->state = (uint8_t)state;
    waits->time = NULL;
    waits->since = now;
    if (state == TASK_BLOCKED)
        __atomic_fetch_add(&prof_weights.unseen_waits, 1, __ATOMIC_RELAXED);
}

static PROF_NOINLINE void end_unseen(struct prof_task_waits *waits, uint64_t now)
{
    if (waits->state == TASK_BLOCKED)
        __atomic_fetch_sub(&prof_weights.unseen_waits, 1, __ATOMIC_RELAXED);
    if (waits->state <= TASK_READY)
        waits->uncounted[waits->state] += prof_sub_saturating(now, waits->since);
    else if (waits->state == TASK_UNSEEN)
        waits->uncounted[TASK_READY] += now;
}

/* Of `time`, and of `stack` unless that is NULL. */
PROF_INLINE void open_sums(const struct prof_task_waits *waits, uint64_t now)
{
    prof_sum_open(waits->time, now);
    if (waits->stack)
        prof_sum_open(&waits->stack->weight, now);
}

PROF_INLINE void end_off_cpu(struct prof_task_waits *waits, uint64_t now)
{
    if (PROF_UNLIKELY(!waits->time)) {
        end_unseen(waits, now);
        return;
    }
    prof_sum_close(waits->time, now);
    if (waits->stack)
        prof_sum_close(&waits->stack->weight, now);
}

PROF_INLINE void arrive(struct prof_task_waits *waits, uint64_t now)
{
    end_off_cpu(waits, now);
    waits->state = TASK_RUNNING;
    waits->time = NULL;
}

/* ---- Moving between CPUs ---- */

/* The idle task does not wait, so no CPU owns it. */
PROF_INLINE bool is_elsewhere(const struct prof_recorder *recorder, const struct prof_task *task)
{
    return !task->idle && PROF_UNLIKELY(!owns_task(recorder, task));
}

/* Its new owner is the CPU on which it runs, or is about to. No lock is held. */
static void move_task(struct prof_task *task, uint64_t owner, bool is_arriving)
{
    struct prof_recorder *recorder = lock_cpu_of(task);
    bool is_known = owns_task(recorder, task);
    if (recorder->waits && !is_known && is_arriving)
        meet_task_off_cpu(&task->waits);
    if (recorder->waits && (is_known || is_arriving))
        arrive(&task->waits, time_on(recorder));
    else
        reset_waits(&task->waits, TASK_RUNNING);
    __atomic_store_n(&task->waits.owner, owner, __ATOMIC_RELEASE);
    prof_unlock_tasks(recorder);
}

/* It gives up the lock for a moment, in which the profile may stop or start again. */
static PROF_NOINLINE void bring_tasks(struct prof_recorder *recorder, struct prof_task *next)
{
    for (uint64_t owner = recorder->waits_owner; owner; owner = recorder->waits_owner) {
        struct prof_task *previous = recorder->task;
        struct prof_task *task = previous && is_elsewhere(recorder, previous) ? previous : next;
        if (!is_elsewhere(recorder, task))
            return;
        prof_unlock_tasks(recorder);
        move_task(task, owner, task != previous);
        prof_lock_tasks(recorder);
    }
}

/* ---- Switches ---- */

/* An NMI that finds the mark leaves the draft alone. The session needs none, having the lock. */
PROF_INLINE void mark_inside(struct prof_recorder *recorder, bool is_inside)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    PROF_STORE(recorder->is_in_weights, is_inside);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static void draft_with_reason(const struct prof_recorder *recorder, const char *reason,
                              const struct prof_context *context)
{
    struct prof_weights_cpu *cpu = recorder->waits;
    prof_begin_draft(&cpu->draft, prof_weights.salt, 0);
    prof_tag_draft(&cpu->draft, PROF_TAG_REASON, reason);
    prof_draft_stack(&cpu->draft, recorder->task_index, &cpu->walker, context);
}

/* Counts one event at the draft's stack. A new one may bring a new tag, which all CPUs share. */
static PROF_NOINLINE struct prof_stack_entry *entry_with_tags(struct prof_stack_table *table,
                                                              const struct prof_draft *draft)
{
    prof_weights_lock();
    struct prof_stack_entry *entry = prof_entry_for(table, draft);
    prof_weights_unlock();
    return entry;
}

static PROF_NOINLINE void count_unseen_time(struct prof_recorder *recorder,
                                            struct prof_task_waits *waits)
{
    struct prof_weights_cpu *cpu = recorder->waits;
    mark_inside(recorder, true);
    draft_with_reason(recorder, PROF_UNSEEN, NULL);
    for (enum task_state kind = TASK_BLOCKED; kind <= TASK_READY; kind++) {
        uint64_t cycles = waits->uncounted[kind];
        struct prof_stack_table *table = cycles ? cpu->off_cpu_tables[kind] : NULL;
        struct prof_stack_entry *entry = table ? entry_with_tags(table, &cpu->draft) : NULL;
        if (entry)
            entry->weight.total += cycles;
        cpu->off_cpu_times[recorder->task_index][kind].total += cycles;
        waits->uncounted[kind] = 0;
    }
    mark_inside(recorder, false);
}

PROF_INLINE void choose_time(struct prof_task_waits *waits, const struct prof_recorder *recorder,
                             enum task_state state)
{
    waits->state = (uint8_t)state;
    waits->time = &recorder->waits->off_cpu_times[recorder->task_index][state];
}

/* A task's own cycles leave out the ticks that interrupt it, but its lifetime does not. */
static PROF_NOINLINE void count_ticks_time(const struct prof_recorder *recorder)
{
    struct prof_weights_cpu *cpu = recorder->waits;
    uint64_t cycles = __atomic_load_n(&recorder->own_cycles, __ATOMIC_RELAXED);
    cpu->off_cpu_times[recorder->task_index][PROF_IN_TICKS].total += cycles - cpu->ticks_counted;
    cpu->ticks_counted = cycles;
}

/* A switch in a pause, or on a CPU that is not sampled. */
static PROF_NOINLINE void switch_unseen(struct prof_recorder *recorder, struct prof_task *next,
                                        enum task_state state)
{
    struct prof_task *previous = recorder->task;
    if (prof_change_task(recorder, next))
        prof_charge_switch(recorder, prof_cycles());
    if (recorder->waits && previous && !previous->idle)
        begin_unseen(&previous->waits, state, recorder->waits->clock.now);
    if (recorder->waits && !next->idle)
        arrive(&next->waits, recorder->waits->clock.now);
    prof_unlock_tasks(recorder);
}

/* With `has_sums`, the task that leaves has been given its state, time and stack. */
PROF_INLINE void switch_timed(struct prof_recorder *recorder, struct prof_task *next, bool has_sums)
{
    if (PROF_UNLIKELY(__atomic_load_n(&recorder->own_cycles, __ATOMIC_RELAXED) !=
                      recorder->waits->ticks_counted))
        count_ticks_time(recorder);
    uint64_t cycles = prof_cycles();
    uint64_t now = prof_advance_run_clock(&recorder->waits->clock, cycles);
    if (has_sums)
        open_sums(&recorder->task->waits, now);
    else if (recorder->task && !recorder->task->idle)
        begin_unseen(&recorder->task->waits, TASK_READY, now);
    if (!next->idle)
        arrive(&next->waits, now);
    prof_change_task(recorder, next);
    prof_charge_switch(recorder, cycles);
    if (PROF_UNLIKELY(next->waits.uncounted[TASK_BLOCKED] | next->waits.uncounted[TASK_READY]) &&
        !next->idle)
        count_unseen_time(recorder, &next->waits);
    prof_unlock_tasks(recorder);
}

/* False if that has ended the switch. */
PROF_INLINE bool begin_timed_switch(struct prof_recorder *recorder, struct prof_task *next,
                                    const char *reason)
{
    if ((recorder->task && is_elsewhere(recorder, recorder->task)) || is_elsewhere(recorder, next))
        bring_tasks(recorder, next);
    if (PROF_LIKELY(recorder->waits && recorder->timing_tasks))
        return true;
    switch_unseen(recorder, next, reason ? TASK_BLOCKED : TASK_READY);
    return false;
}

PROF_NOINLINE void prof_switch_with_waits(struct prof_recorder *recorder, struct prof_task *next)
{
    if (begin_timed_switch(recorder, next, NULL))
        switch_timed(recorder, next, false);
}

static PROF_NOINLINE void switch_for_any_reason(struct prof_recorder *recorder,
                                                struct prof_task *next, const char *reason,
                                                const struct prof_context *context,
                                                const uint64_t *frame)
{
    if (!begin_timed_switch(recorder, next, reason))
        return;
    struct prof_weights_cpu *cpu = recorder->waits;
    struct prof_task *previous = recorder->task;
    bool has_sums = previous && !previous->idle;
    if (has_sums) {
        enum task_state state = reason ? TASK_BLOCKED : TASK_READY;
        choose_time(&previous->waits, recorder, state);
        previous->waits.stack = NULL;
        if (cpu->off_cpu_tables[state]) {
            mark_inside(recorder, true);
            draft_with_reason(recorder, reason ? reason : PROF_PREEMPTED,
                              context ? context
                                      : prof_context_of_caller(&cpu->walker, previous, frame));
            previous->waits.stack = entry_with_tags(cpu->off_cpu_tables[state], &cpu->draft);
            mark_inside(recorder, false);
        }
    }
    switch_timed(recorder, next, has_sums);
}

/* The same in fewer steps for the usual wait: the caller's own, with no user code. */
PROF_INLINE void switch_for_own_wait(struct prof_recorder *recorder, struct prof_task *next,
                                     const char *reason, const uint64_t *frame)
{
    struct prof_weights_cpu *cpu = recorder->waits;
    struct prof_task *previous = recorder->task;
    struct prof_draft *draft = &cpu->draft;
    struct prof_sample *sample = draft->sample;
    choose_time(&previous->waits, recorder, TASK_BLOCKED);
    mark_inside(recorder, true);
    prof_begin_draft(draft, prof_weights.salt, 0);
    prof_tag_draft(draft, PROF_TAG_REASON, reason);
    prof_sample_begin(sample, 0);
    prof_sample_set_task(sample, recorder->task_index);
    sample->pcs[1] = frame[1];
    prof_walk_draft(sample, 1, &cpu->walker, prof_context_of_caller(&cpu->walker, previous, frame));
    prof_finish_draft(draft, 1);

    struct prof_stack_table *table = cpu->off_cpu_tables[TASK_BLOCKED];
    struct prof_stack_entry *entry = prof_find_stack(table, draft->key);
    if (PROF_LIKELY(entry))
        entry->events++;
    previous->waits.stack = entry ? entry : entry_with_tags(table, draft);
    mark_inside(recorder, false);
    switch_timed(recorder, next, true);
}

PROF_NOINLINE void prof_switch_for_reason(struct prof_recorder *recorder, struct prof_task *next,
                                          const char *reason, const struct prof_context *context,
                                          const uint64_t *frame)
{
    const struct prof_task *previous = recorder->task;
    if (PROF_LIKELY(!PROF_FOR_SIZE && reason && !context && !prof_port.user_entry &&
                    recorder->waits && recorder->timing_tasks && previous && !previous->idle &&
                    owns_task(recorder, previous) && !is_elsewhere(recorder, next)))
        switch_for_own_wait(recorder, next, reason, frame);
    else
        switch_for_any_reason(recorder, next, reason, context, frame);
}

/* ---- Waking and killing ---- */

static bool is_on_a_cpu(const struct prof_task *task)
{
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++) {
        if (__atomic_load_n(&prof_recorders[cpu].task, __ATOMIC_RELAXED) == task)
            return true;
    }
    return false;
}

static PROF_NOINLINE void wake_unseen_task(const struct prof_recorder *recorder,
                                           struct prof_task *task)
{
    struct prof_task_waits *waits = &task->waits;
    if (!owns_task(recorder, task) && is_on_a_cpu(task))
        reset_waits(waits, TASK_RUNNING);
    else if (!owns_task(recorder, task))
        meet_task_off_cpu(waits);
    __atomic_store_n(&waits->owner, recorder->waits_owner, __ATOMIC_RELAXED);
    if (waits->state == TASK_UNSEEN)
        begin_unseen(waits, TASK_BLOCKED, 0);
    if (waits->state == TASK_BLOCKED || waits->state == TASK_NEW) {
        uint64_t now = time_on(recorder);
        end_off_cpu(waits, now);
        begin_unseen(waits, TASK_READY, now);
    }
}

/* A woken task has the stack at which it blocked. */
static PROF_NOINLINE void begin_ready_stack(struct prof_task_waits *waits,
                                            struct prof_stack_table *table,
                                            const struct prof_stack_entry *blocked, uint64_t now)
{
    waits->stack =
        prof_entry_for(table, &(struct prof_draft){.key = blocked->key, .sample = blocked->sample});
    if (waits->stack)
        prof_sum_open(&waits->stack->weight, now);
}

static PROF_NOINLINE void wake_task(struct prof_task *task)
{
    uint64_t flags = prof_interrupts_off();
    struct prof_recorder *recorder = lock_cpu_of(task);
    struct prof_weights_cpu *cpu = recorder->waits;
    struct prof_task_waits *waits = &task->waits;
    if (PROF_LIKELY(owns_task(recorder, task) && waits->state == TASK_BLOCKED && waits->time &&
                    recorder->timing_tasks)) {
        uint64_t now = prof_advance_run_clock(&cpu->clock, prof_cycles());
        struct prof_stack_entry *blocked = waits->stack;
        prof_sum_close(waits->time, now);
        prof_sum_open(++waits->time, now);
        waits->state = TASK_READY;
        waits->stack = NULL;
        if (blocked)
            prof_sum_close(&blocked->weight, now);
        if (blocked && cpu->off_cpu_tables[TASK_READY])
            begin_ready_stack(waits, cpu->off_cpu_tables[TASK_READY], blocked, now);
    } else if (cpu) {
        wake_unseen_task(recorder, task);
    }
    prof_unlock_tasks(recorder);
    prof_interrupts_restore(flags);
}

void prof_task_wake(struct prof_task *task)
{
    if (PROF_UNLIKELY(prof_table_of(PROF_WAITS)) && task)
        wake_task(task);
}

void prof_task_killed(struct prof_task *task)
{
    if (!task)
        return;
    prof_end_lock_waits(task);
    uint64_t flags = prof_interrupts_off();
    struct prof_recorder *recorder = lock_cpu_of(task);
    if (recorder->waits && owns_task(recorder, task) && task->waits.state != TASK_RUNNING) {
        end_off_cpu(&task->waits, time_on(recorder));
        reset_waits(&task->waits, TASK_NEW);
    }
    prof_unlock_tasks(recorder);
    prof_interrupts_restore(flags);
}

/* ---- The session's calls ---- */

/* On all CPUs at one moment, so that no task moves from one that records to one that does not. */
static void set_recording(bool is_on)
{
    uint64_t flags = prof_interrupts_off();
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++)
        prof_lock_tasks(&prof_recorders[cpu]);
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++) {
        struct prof_recorder *recorder = &prof_recorders[cpu];
        recorder->waits = is_on && prof_weights.cpus[cpu].tables ? &prof_weights.cpus[cpu] : NULL;
        recorder->waits_owner = is_on ? (uint64_t)prof_weights.number * PROF_MAX_CPUS + cpu : 0;
        prof_unlock_tasks(recorder);
    }
    prof_interrupts_restore(flags);
}

void prof_waits_start(void)
{
    set_recording(true);
}

void prof_waits_stop(void)
{
    set_recording(false);
}

static void publish_waits_of(uint32_t cpu)
{
    const struct prof_weights_cpu *state = prof_recorders[cpu].waits;
    count_ticks_time(&prof_recorders[cpu]);
    for (enum prof_known_kind kind = PROF_WAITS; kind <= PROF_READY; kind++) {
        if (state->off_cpu_tables[kind])
            prof_publish_stacks(state->off_cpu_tables[kind], state->clock.now, &prof_live.clock,
                                &prof_live.kinds[prof_table_of(kind)].arrays[cpu]);
    }
    for (uint32_t task = 0; task < prof_recorders[cpu].task_capacity; task++) {
        for (uint32_t part = 0; part < PROF_OFF_CPU_PARTS; part++)
            prof_weights.profile.tasks[cpu][task].ns[part] = prof_cycles_to_ns(
                &prof_live.clock, prof_sum_at(&state->off_cpu_times[task][part], state->clock.now));
    }
}

void prof_waits_publish(void)
{
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++) {
        uint64_t flags = prof_interrupts_off();
        prof_lock_tasks(&prof_recorders[cpu]);
        if (prof_recorders[cpu].waits)
            publish_waits_of(cpu);
        prof_unlock_tasks(&prof_recorders[cpu]);
        prof_interrupts_restore(flags);
    }
}
