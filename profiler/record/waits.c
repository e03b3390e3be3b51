/*     RUNNING --switch for a reason--> BLOCKED --wake--> READY --switch--> RUNNING
 *        '------------- any other switch -----------------^
 *
 * Each interval is open in two sums: its task's time, and its stack's weight. One whose beginning
 * was not seen, as before the profile or in a pause, has neither. Its length is kept in the task,
 * and counts once that runs again. So a task that has ended counts no further.
 *
 * A task's state and sums belong to the CPU that it last ran on, and need that CPU's `task_lock`.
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

/* A task that has not run here yet belongs to the first. */
PROF_INLINE struct prof_recorder *lock_cpu_of(const struct prof_task *task)
{
    for (;;) {
        struct prof_recorder *known = __atomic_load_n(&task->waits.cpu, __ATOMIC_RELAXED);
        struct prof_recorder *recorder = known ? known : prof_recorders;
        prof_lock_tasks(recorder);
        if (PROF_LIKELY(__atomic_load_n(&task->waits.cpu, __ATOMIC_RELAXED) == known))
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

/* False if its state is what an earlier profile left. */
PROF_INLINE bool is_known(const struct prof_task_waits *waits)
{
    return PROF_LIKELY(waits->profile == __atomic_load_n(&prof_weights.number, __ATOMIC_RELAXED));
}

static PROF_NOINLINE void reset_waits(struct prof_task_waits *waits, enum task_state state)
{
    waits->time = NULL;
    waits->since = waits->uncounted[TASK_BLOCKED] = waits->uncounted[TASK_READY] = 0;
    waits->state = (uint8_t)state;
    waits->profile = __atomic_load_n(&prof_weights.number, __ATOMIC_RELAXED);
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

/* `stack` may be NULL. */
PROF_INLINE void begin_off_cpu(struct prof_task_waits *waits, enum task_state state,
                               struct prof_sum *time, struct prof_stack_entry *stack, uint64_t now)
{
    waits->state = (uint8_t)state;
    waits->time = time;
    waits->stack = stack;
    prof_sum_open(time, now);
    if (stack)
        prof_sum_open(&stack->weight, now);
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
    if (!is_known(waits))
        meet_task_off_cpu(waits);
    end_off_cpu(waits, now);
    waits->state = TASK_RUNNING;
    waits->time = NULL;
}

/* Makes the task this CPU's, on which it runs or is about to. No lock is held. */
static PROF_NOINLINE void move_task(struct prof_task *task, struct prof_recorder *cpu,
                                    bool is_arriving)
{
    struct prof_recorder *recorder = lock_cpu_of(task);
    if (!recorder->waits || (!is_arriving && !is_known(&task->waits)))
        reset_waits(&task->waits, TASK_RUNNING);
    else
        arrive(&task->waits, time_on(recorder));
    __atomic_store_n(&task->waits.cpu, cpu, __ATOMIC_RELEASE);
    prof_unlock_tasks(recorder);
}

PROF_INLINE void bring_task(struct prof_task *task, struct prof_recorder *cpu, bool is_arriving)
{
    if (PROF_UNLIKELY(__atomic_load_n(&task->waits.cpu, __ATOMIC_RELAXED) != cpu))
        move_task(task, cpu, is_arriving);
}

/* ---- Switches ---- */

/* A new stack may bring a new tag, and all CPUs share those. */
static PROF_NOINLINE struct prof_stack_entry *add_tagged_entry(struct prof_stack_table *table,
                                                               const struct prof_draft *draft)
{
    struct prof_weights_call call;
    if (!prof_weights_enter(&call))
        return NULL;
    prof_weights_lock();
    struct prof_stack_entry *entry = prof_new_entry_for(table, draft);
    prof_weights_unlock();
    prof_weights_leave(&call);
    return entry;
}

PROF_INLINE struct prof_stack_entry *entry_in(struct prof_stack_table *table,
                                              const struct prof_draft *draft)
{
    if (!table)
        return NULL;
    struct prof_stack_entry *entry = prof_find_stack(table, draft->key);
    if (PROF_UNLIKELY(!entry))
        return add_tagged_entry(table, draft);
    entry->events++;
    return entry;
}

static PROF_NOINLINE void draft_with_reason(const struct prof_recorder *recorder,
                                            const char *reason, const struct prof_context *context)
{
    struct prof_waits_cpu *state = recorder->waits;
    prof_begin_draft(&state->draft, prof_weights.salt, 0);
    prof_tag_draft(&state->draft, PROF_TAG_REASON, reason);
    prof_draft_stack(&state->draft, recorder->task_index, state->walker, context);
}

static PROF_NOINLINE void count_unseen_time(const struct prof_recorder *recorder,
                                            struct prof_task_waits *waits)
{
    struct prof_waits_cpu *state = recorder->waits;
    draft_with_reason(recorder, PROF_UNSEEN, NULL);
    for (enum task_state kind = TASK_BLOCKED; kind <= TASK_READY; kind++) {
        uint64_t cycles = waits->uncounted[kind];
        struct prof_stack_entry *entry =
            cycles ? entry_in(state->tables[kind], &state->draft) : NULL;
        if (entry)
            entry->weight.total += cycles;
        state->tasks[recorder->task_index][kind].total += cycles;
        waits->uncounted[kind] = 0;
    }
}

/* Takes the lock, and returns the task that leaves: NULL for idle, which does not wait. */
PROF_INLINE struct prof_task *lock_for_switch(struct prof_recorder *recorder,
                                              struct prof_task *next)
{
    struct prof_task *previous = __atomic_load_n(&recorder->task, __ATOMIC_RELAXED);
    if (previous && previous->idle)
        previous = NULL;
    if (previous)
        bring_task(previous, recorder, false);
    if (!next->idle)
        bring_task(next, recorder, true);
    prof_lock_tasks(recorder);
    return previous;
}

/* `time` and `stack` are those of the task that leaves; the first is NULL if that is not seen. */
PROF_INLINE void finish_switch(struct prof_recorder *recorder, struct prof_task *previous,
                               enum task_state state, struct prof_sum *time,
                               struct prof_stack_entry *stack, struct prof_task *next)
{
    uint64_t cycles = prof_tasks_switch_locked(recorder, next);
    if (PROF_LIKELY(recorder->waits)) {
        struct prof_run_clock *clock = &recorder->waits->clock;
        uint64_t now = PROF_LIKELY(cycles) ? prof_advance_run_clock(clock, cycles) : clock->now;
        if (previous && !is_known(&previous->waits))
            reset_waits(&previous->waits, TASK_RUNNING);
        if (time)
            begin_off_cpu(&previous->waits, state, time, stack, now);
        else if (previous)
            begin_unseen(&previous->waits, state, now);

        if (!next->idle) {
            struct prof_task_waits *waits = &next->waits;
            arrive(waits, now);
            if (PROF_UNLIKELY(waits->uncounted[TASK_BLOCKED] | waits->uncounted[TASK_READY]) &&
                cycles)
                count_unseen_time(recorder, waits);
        }
    }
    __atomic_store_n(&next->waits.has_run, true, __ATOMIC_RELAXED);
    prof_unlock_tasks(recorder);
}

void prof_switch_with_waits(struct prof_recorder *recorder, struct prof_task *next)
{
    finish_switch(recorder, lock_for_switch(recorder, next), TASK_READY, NULL, NULL, next);
}

/* What draft_with_reason does for the usual wait: the caller's, with no user code. */
PROF_INLINE void draft_own_wait(struct prof_waits_cpu *state, uint32_t task, const char *reason,
                                const struct prof_context *context)
{
    struct prof_draft *draft = &state->draft;
    struct prof_sample *sample = draft->sample;
    prof_begin_draft(draft, prof_weights.salt, 0);
    prof_tag_draft(draft, PROF_TAG_REASON, reason);
    prof_sample_begin(sample, 0);
    prof_sample_set_task(sample, task);
    sample->pcs[1] = context->rip + 1;
    prof_walk_draft(sample, 1, state->walker, context);
    prof_finish_draft(draft, 1);
}

void prof_switch_for_reason(struct prof_recorder *recorder, struct prof_task *next,
                            const char *reason, const struct prof_context *context,
                            const uint64_t *frame)
{
    struct prof_task *previous = lock_for_switch(recorder, next);
    struct prof_waits_cpu *cpu = recorder->waits;
    enum task_state state = reason ? TASK_BLOCKED : TASK_READY;
    struct prof_sum *time = NULL;
    struct prof_stack_entry *stack = NULL;
    if (previous && PROF_LIKELY(cpu && recorder->timing_tasks))
        time = &cpu->tasks[recorder->task_index][state];
    if (time && cpu->tables[state]) {
        /* That keeps an NMI from the walker. */
        (void)__atomic_exchange_n(cpu->is_inside, true, __ATOMIC_ACQUIRE);
        if (PROF_LIKELY(!PROF_FOR_SIZE && reason && !context && !prof_port.user_entry))
            draft_own_wait(cpu, recorder->task_index, reason,
                           prof_context_of_caller(cpu->walker, previous, frame));
        else
            draft_with_reason(recorder, reason ? reason : PROF_PREEMPTED,
                              context ? context
                                      : prof_context_of_caller(cpu->walker, previous, frame));
        PROF_STORE(*cpu->is_inside, false);
        stack = entry_in(cpu->tables[state], &cpu->draft);
    }
    finish_switch(recorder, previous, state, time, stack, next);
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
    if (!is_known(waits) && is_on_a_cpu(task))
        reset_waits(waits, TASK_RUNNING);
    else if (!is_known(waits))
        meet_task_off_cpu(waits);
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
    struct prof_waits_cpu *cpu = recorder->waits;
    struct prof_task_waits *waits = &task->waits;
    if (PROF_LIKELY(cpu && is_known(waits) && waits->state == TASK_BLOCKED && waits->time &&
                    recorder->timing_tasks)) {
        const struct prof_stack_entry *blocked = waits->stack;
        uint64_t now = prof_advance_run_clock(&cpu->clock, prof_cycles());
        end_off_cpu(waits, now);
        begin_off_cpu(waits, TASK_READY, waits->time + 1, NULL, now);
        if (cpu->tables[TASK_READY] && blocked)
            begin_ready_stack(waits, cpu->tables[TASK_READY], blocked, now);
    } else if (cpu) {
        wake_unseen_task(recorder, task);
    }
    prof_unlock_tasks(recorder);
    prof_interrupts_restore(flags);
}

void prof_task_wake(struct prof_task *task)
{
    if (PROF_UNLIKELY(prof_are_waits_on()) && task)
        wake_task(task);
}

void prof_task_killed(struct prof_task *task)
{
    if (!task)
        return;
    prof_end_lock_waits(task);
    uint64_t flags = prof_interrupts_off();
    struct prof_recorder *recorder = lock_cpu_of(task);
    if (recorder->waits && is_known(&task->waits) && task->waits.state != TASK_RUNNING) {
        end_off_cpu(&task->waits, time_on(recorder));
        reset_waits(&task->waits, TASK_NEW);
    }
    prof_unlock_tasks(recorder);
    prof_interrupts_restore(flags);
}

/* ---- The session's calls ---- */

static void set_recording(bool is_on)
{
    uint64_t flags = prof_interrupts_off();
    for (uint32_t cpu = 0; cpu < prof_live.cpu_count; cpu++) {
        prof_lock_tasks(&prof_recorders[cpu]);
        prof_recorders[cpu].waits = is_on ? prof_weights.cpus[cpu].waits : NULL;
        prof_unlock_tasks(&prof_recorders[cpu]);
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
    const struct prof_waits_cpu *state = prof_recorders[cpu].waits;
    for (enum prof_known_kind kind = PROF_WAITS; kind <= PROF_READY; kind++) {
        if (state->tables[kind])
            prof_publish_stacks(state->tables[kind], state->clock.now, &prof_live.clock,
                                &prof_live.kinds[prof_table_of(kind)].arrays[cpu]);
        for (uint32_t task = 0; task < prof_recorders[cpu].task_capacity; task++)
            prof_weights.profile.tasks[cpu][task].ns[kind] = prof_cycles_to_ns(
                &prof_live.clock, prof_sum_at(&state->tasks[task][kind], state->clock.now));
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
