/*     RUNNING --switch for a reason--> BLOCKED --wake--> READY --switch--> RUNNING
 *        '------------- any other switch -----------------^
 *
 * Each interval is open in two sums: in its task's row, and in its stack's weight. So it counts
 * even if it never ends. Where no stack was seen, as before the profile or in a pause, it is open
 * in the row alone. Two intervals have no sum, and are kept in the task until that is next seen:
 * one after a plain switch, since the task may have ended; and one of a task that has no row yet.
 *
 * A task's state and sums belong to the CPU that it last ran on, and need that CPU's `task_lock`.
 * Its `owner` names that CPU and the profile, so one comparison says that its state is current.
 * A switch has the lock and the time already, so running, ready and blocked time leave no gap. */
#include "profiler/record/waits.h"

#include "profiler/record/session.h"

#define PROF_PREEMPTED "preempted"

enum task_state {
    TASK_BLOCKED = PROF_WAITS,
    TASK_READY = PROF_READY,
    TASK_RUNNING,
    TASK_NEW,   /* it has not run where it is sampled */
    TASK_UNSEEN /* off the CPU since the profile began; what comes next tells why */
};

/* ---- A task's state ---- */

PROF_INLINE bool owns_task(const struct prof_recorder *recorder, const struct prof_task *task)
{
    return __atomic_load_n(&task->waits.owner, __ATOMIC_ACQUIRE) == recorder->waits_owner;
}

/* A task that this profile has not met belongs to the first CPU that is sampled. */
PROF_INLINE struct prof_recorder *cpu_of(const struct prof_task *task)
{
    uint64_t owner = __atomic_load_n(&task->waits.owner, __ATOMIC_RELAXED);
    return &prof_recorders[PROF_LIKELY(owner / PROF_MAX_CPUS == PROF_LOAD(prof_weights.number))
                               ? owner % PROF_MAX_CPUS
                               : PROF_LOAD(prof_weights.home_cpu)];
}

static struct prof_recorder *lock_cpu_of(const struct prof_task *task)
{
    for (;;) {
        struct prof_recorder *recorder = cpu_of(task);
        prof_lock_tasks(recorder);
        if (cpu_of(task) == recorder)
            return recorder;
        prof_unlock_tasks(recorder);
    }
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

/* NULL if the task has none, and none can be added: in a pause, a report reads the table. */
static struct prof_task_row *row_of(struct prof_recorder *recorder, const struct prof_task *task)
{
    if (!recorder->task) /* until the first switch, the table is the tick's */
        return NULL;
    if (recorder->timing_tasks)
        return &recorder->waits->rows[prof_task_index(recorder, task->id, task->name)];
    uint32_t index = prof_known_task_index(recorder, task);
    return index == PROF_TASK_OTHER ? NULL : &recorder->waits->rows[index];
}

static PROF_NOINLINE void count_kept_time(struct prof_task_waits *waits, struct prof_task_row *row)
{
    for (enum task_state state = TASK_BLOCKED; row && state <= TASK_READY; state++) {
        row->unseen[state].total += waits->uncounted[state];
        waits->uncounted[state] = 0;
    }
}

/* `row` may be NULL. */
static PROF_NOINLINE void begin_unseen(struct prof_task_waits *waits, enum task_state state,
                                       struct prof_task_row *row, uint64_t now)
{
    count_kept_time(waits, row);
    waits->state = (uint8_t)state;
    waits->time = row ? &row->unseen[state] : NULL;
    waits->stack = NULL;
    waits->since = now;
    if (row)
        prof_sum_open(waits->time, now);
    else if (state == TASK_BLOCKED)
        PROF_STORE(prof_weights.has_unlisted_wait, true);
}

static PROF_NOINLINE void keep_time(struct prof_task_waits *waits, uint64_t now)
{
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
        keep_time(waits, now);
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
    if (recorder->waits && (is_known || is_arriving)) {
        uint64_t now = time_on(recorder);
        arrive(&task->waits, now);
        if (is_arriving) /* until the switch, which must first get its CPU's lock again */
            begin_unseen(&task->waits, TASK_READY, NULL, now);
    } else {
        reset_waits(&task->waits, TASK_RUNNING);
    }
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

/* It may bring a new tag, and all CPUs share those. */
static PROF_NOINLINE struct prof_stack_entry *add_entry(struct prof_stack_table *table,
                                                        const struct prof_draft *draft)
{
    prof_weights_lock();
    struct prof_stack_entry *entry = prof_new_entry_for(table, draft);
    prof_weights_unlock();
    return entry;
}

PROF_INLINE struct prof_stack_entry *entry_for_draft(struct prof_stack_table *table,
                                                     const struct prof_draft *draft)
{
    struct prof_stack_entry *entry = prof_find_stack(table, draft->key);
    if (PROF_UNLIKELY(!entry))
        return add_entry(table, draft);
    entry->events++;
    return entry;
}

PROF_INLINE void choose_time(struct prof_task_waits *waits, const struct prof_recorder *recorder,
                             enum task_state state)
{
    waits->state = (uint8_t)state;
    waits->time = &recorder->waits->rows[recorder->task_index].off_cpu[state];
}

/* A task's own cycles leave out the ticks that interrupt it, but its lifetime does not. */
static PROF_NOINLINE void count_ticks_time(const struct prof_recorder *recorder, uint64_t cycles)
{
    struct prof_weights_cpu *cpu = recorder->waits;
    cpu->rows[recorder->task_index].in_ticks += cycles - cpu->ticks_counted;
    cpu->ticks_counted = cycles;
}

/* A switch in a pause, or on a CPU that is not sampled. */
static PROF_NOINLINE void switch_unseen(struct prof_recorder *recorder, struct prof_task *next,
                                        const char *reason, bool may_have_ended)
{
    struct prof_task *previous = recorder->task;
    if (prof_change_task(recorder, next))
        prof_charge_switch(recorder, prof_now_without_ticks(recorder));
    if (recorder->waits && previous && !previous->idle)
        begin_unseen(&previous->waits, reason ? TASK_BLOCKED : TASK_READY,
                     may_have_ended ? NULL : row_of(recorder, previous),
                     recorder->waits->clock.now);
    if (recorder->waits && !next->idle) {
        arrive(&next->waits, recorder->waits->clock.now);
        count_kept_time(&next->waits, row_of(recorder, next));
    }
    prof_unlock_tasks(recorder);
}

/* With `has_sums`, the task that leaves has been given its state, time and stack. */
PROF_INLINE void switch_timed(struct prof_recorder *recorder, struct prof_task *next, bool has_sums)
{
    struct prof_task_clock clock = prof_read_task_clock(recorder);
    if (PROF_UNLIKELY(clock.in_ticks != recorder->waits->ticks_counted))
        count_ticks_time(recorder, clock.in_ticks);
    uint64_t now = prof_advance_run_clock(&recorder->waits->clock, clock.cycles);
    if (has_sums)
        open_sums(&recorder->task->waits, now);
    else if (recorder->task && !recorder->task->idle)
        begin_unseen(&recorder->task->waits, TASK_READY, NULL, now);
    if (!next->idle)
        arrive(&next->waits, now);
    prof_change_task(recorder, next);
    prof_charge_switch(recorder, clock.cycles - clock.in_ticks);
    if (PROF_UNLIKELY(next->waits.uncounted[TASK_BLOCKED] | next->waits.uncounted[TASK_READY]) &&
        !next->idle)
        count_kept_time(&next->waits, &recorder->waits->rows[recorder->task_index]);
    prof_unlock_tasks(recorder);
}

/* Makes both tasks this CPU's. True if it is then being timed. */
PROF_INLINE bool prepare_switch(struct prof_recorder *recorder, struct prof_task *next)
{
    if ((recorder->task && is_elsewhere(recorder, recorder->task)) || is_elsewhere(recorder, next))
        bring_tasks(recorder, next);
    return PROF_LIKELY(recorder->waits && recorder->timing_tasks);
}

PROF_NOINLINE void prof_switch_with_waits(struct prof_recorder *recorder, struct prof_task *next)
{
    if (prepare_switch(recorder, next))
        switch_timed(recorder, next, false);
    else
        switch_unseen(recorder, next, NULL, true);
}

static PROF_NOINLINE void switch_for_any_reason(struct prof_recorder *recorder,
                                                struct prof_task *next, const char *reason,
                                                const struct prof_context *context,
                                                const uint64_t *frame)
{
    if (!prepare_switch(recorder, next)) {
        switch_unseen(recorder, next, reason, false);
        return;
    }
    struct prof_weights_cpu *cpu = recorder->waits;
    struct prof_task *previous = recorder->task;
    bool has_sums = previous && !previous->idle;
    if (has_sums) {
        enum task_state state = reason ? TASK_BLOCKED : TASK_READY;
        choose_time(&previous->waits, recorder, state);
        previous->waits.stack = NULL;
        if (cpu->off_cpu_tables[state]) {
            mark_inside(recorder, true);
            prof_begin_draft(&cpu->draft, prof_weights.salt, 0);
            prof_tag_draft(&cpu->draft, PROF_TAG_REASON, reason ? reason : PROF_PREEMPTED);
            prof_draft_stack(&cpu->draft, recorder->task_index, &cpu->walker,
                             context ? context
                                     : prof_context_of_caller(&cpu->walker, previous, frame));
            previous->waits.stack = entry_for_draft(cpu->off_cpu_tables[state], &cpu->draft);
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
    previous->waits.stack = entry_for_draft(cpu->off_cpu_tables[TASK_BLOCKED], draft);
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

/* For a task in any state, which this profile may not have met. */
static PROF_NOINLINE void wake_any_task(struct prof_task *task)
{
    if (task->idle)
        return;
    struct prof_recorder *recorder = lock_cpu_of(task);
    struct prof_task_waits *waits = &task->waits;
    if (recorder->waits && !owns_task(recorder, task)) {
        if (is_on_a_cpu(task))
            reset_waits(waits, TASK_RUNNING);
        else
            meet_task_off_cpu(waits);
        if (waits->state == TASK_UNSEEN)
            waits->state = TASK_BLOCKED; /* since the profile began */
        __atomic_store_n(&waits->owner, recorder->waits_owner, __ATOMIC_RELAXED);
    }
    if (recorder->waits && (waits->state == TASK_BLOCKED || waits->state == TASK_NEW)) {
        uint64_t now = time_on(recorder);
        end_off_cpu(waits, now);
        begin_unseen(waits, TASK_READY, row_of(recorder, task), now);
    }
    prof_unlock_tasks(recorder);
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

/* The usual case is a wait that has its stack. */
static PROF_NOINLINE void wake_task(struct prof_task *task)
{
    uint64_t flags = prof_interrupts_off();
    struct prof_task_waits *waits = &task->waits;
    struct prof_recorder *recorder =
        &prof_recorders[__atomic_load_n(&waits->owner, __ATOMIC_RELAXED) % PROF_MAX_CPUS];
    prof_lock_tasks(recorder);
    bool is_usual = owns_task(recorder, task) && waits->state == TASK_BLOCKED && waits->time &&
                    waits->stack && recorder->timing_tasks;
    if (PROF_LIKELY(is_usual)) {
        struct prof_weights_cpu *cpu = recorder->waits;
        struct prof_stack_entry *blocked = waits->stack;
        uint64_t now = prof_advance_run_clock(&cpu->clock, prof_cycles());
        prof_sum_close(&blocked->weight, now);
        prof_sum_close(waits->time, now);
        waits->time += TASK_READY - TASK_BLOCKED; /* in the same row */
        prof_sum_open(waits->time, now);
        waits->state = TASK_READY;
        waits->stack = NULL;
        if (cpu->off_cpu_tables[TASK_READY])
            begin_ready_stack(waits, cpu->off_cpu_tables[TASK_READY], blocked, now);
    }
    prof_unlock_tasks(recorder);
    if (PROF_UNLIKELY(!is_usual))
        wake_any_task(task);
    prof_interrupts_restore(flags);
}

void prof_task_wake(struct prof_task *task)
{
    if (PROF_UNLIKELY(prof_table_of(PROF_WAITS)) && task)
        wake_task(task);
}

void prof_task_killed(struct prof_task *task)
{
    if (task)
        prof_end_lock_waits(task);
    if (!task || !prof_table_of(PROF_WAITS))
        return;
    uint64_t flags = prof_interrupts_off();
    struct prof_recorder *recorder = lock_cpu_of(task);
    if (recorder->waits && owns_task(recorder, task) && task->waits.state != TASK_RUNNING) {
        end_off_cpu(&task->waits, time_on(recorder));
        count_kept_time(&task->waits, row_of(recorder, task));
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

void prof_waits_resume(struct prof_recorder *recorder, uint64_t cycles)
{
    struct prof_task *task = recorder->task;
    prof_resume_run_clock(&recorder->waits->clock, cycles);
    if (task && !task->idle && owns_task(recorder, task))
        count_kept_time(&task->waits, &recorder->waits->rows[recorder->task_index]);
}

bool prof_waits_lack_stacks(void)
{
    bool lacks_any = __atomic_exchange_n(&prof_weights.has_unlisted_wait, false, __ATOMIC_RELAXED);
    for (struct prof_recorder *recorder = prof_recorders;
         recorder < prof_recorders + prof_live.cpu_count; recorder++) {
        prof_lock_tasks(recorder);
        for (uint32_t task = 0; recorder->waits && task < recorder->task_capacity; task++)
            lacks_any |= recorder->waits->rows[task].unseen[TASK_BLOCKED].open > 0;
        prof_unlock_tasks(recorder);
    }
    return lacks_any;
}

static void publish_row(uint32_t cpu, uint32_t task)
{
    struct prof_weights_cpu *state = prof_recorders[cpu].waits;
    struct prof_task_row *row = &state->rows[task];
    uint64_t *ns = prof_weights.profile.tasks[cpu][task].ns;
    for (enum prof_known_kind kind = PROF_WAITS; kind <= PROF_READY; kind++) {
        row->off_cpu[kind].total += prof_add_unseen(state, state->off_cpu_tables[kind], task,
                                                    &row->unseen[kind], state->clock.now);
        ns[kind] =
            prof_cycles_to_ns(&prof_live.clock, prof_sum_at(&row->off_cpu[kind], state->clock.now));
    }
    ns[PROF_IN_TICKS] = prof_cycles_to_ns(&prof_live.clock, row->in_ticks);
}

static void publish_waits_of(uint32_t cpu)
{
    const struct prof_recorder *recorder = &prof_recorders[cpu];
    count_ticks_time(recorder, PROF_LOAD(recorder->own_cycles));
    prof_weights_lock();
    for (uint32_t task = 0; task < recorder->task_capacity; task++) {
        if (recorder->tasks[task].name[0])
            publish_row(cpu, task);
    }
    prof_weights_unlock();
    for (enum prof_known_kind kind = PROF_WAITS; kind <= PROF_READY; kind++) {
        if (recorder->waits->off_cpu_tables[kind])
            prof_publish_stacks(recorder->waits->off_cpu_tables[kind], recorder->waits->clock.now,
                                &prof_live.clock,
                                &prof_live.kinds[prof_table_of(kind)].arrays[cpu]);
    }
}

void prof_waits_publish(void)
{
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++) {
        prof_lock_tasks(&prof_recorders[cpu]);
        if (prof_recorders[cpu].waits)
            publish_waits_of(cpu);
        prof_unlock_tasks(&prof_recorders[cpu]);
    }
}
