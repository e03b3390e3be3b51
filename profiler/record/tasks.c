#include "profiler/record/tasks.h"

#include "profiler/record/waits.h"

static bool entry_has_name(const struct prof_task_entry *entry, const char *name)
{
    /* A long name was cut to fit, and up to three bytes more so as to end at a whole character. */
    size_t at = 0;
    while (entry->name[at] && entry->name[at] == name[at])
        at++;
    return !entry->name[at] && (!name[at] || at + 4 >= sizeof entry->name);
}

/* Finds the entry, or makes it while fewer than `limit` are in use. PROF_TASK_OTHER otherwise. */
static uint32_t find_task_entry(struct prof_recorder *recorder, uint32_t id, const char *name,
                                uint32_t limit)
{
    uint32_t span = recorder->task_capacity - PROF_FIXED_TASKS;
    uint32_t hash = id == PROF_NO_TASK_ID ? (uint32_t)prof_string_hash(name) : id * 2654435761U;
    for (uint32_t at = hash % span;; at = (at + 1) % span) {
        struct prof_task_entry *entry = &recorder->tasks[PROF_FIXED_TASKS + at];
        if (!entry->name[0]) {
            if (recorder->tasks_used >= limit)
                return PROF_TASK_OTHER;
            recorder->tasks_used++;
            entry->id = id;
            prof_string_copy(entry->name, sizeof entry->name, name);
            return PROF_FIXED_TASKS + at;
        }
        if (entry->id == id && entry_has_name(entry, name))
            return PROF_FIXED_TASKS + at;
    }
}

PROF_INLINE uint32_t look_up_task(struct prof_recorder *recorder, uint32_t id, const char *name,
                                  uint32_t capacity)
{
    if (!name || !*name)
        name = id ? "task" : "kernel";
    /* Every export knows idle time by that name alone. */
    if (entry_has_name(&recorder->tasks[PROF_TASK_IDLE], name))
        name = "idle (task)";
    /* The last quarter goes to one entry for each name, so that a flood of short tasks keeps its
     * names. */
    uint32_t entry = find_task_entry(recorder, id, name, capacity / 4 * 3);
    if (entry == PROF_TASK_OTHER)
        entry = find_task_entry(recorder, PROF_NO_TASK_ID, name, capacity - 1);
    return entry;
}

uint32_t prof_task_index(struct prof_recorder *recorder, uint32_t id, const char *name)
{
    return look_up_task(recorder, id, name, recorder->task_capacity);
}

#if PROF_WITH_WAITS
uint32_t prof_known_task_index(struct prof_recorder *recorder, const struct prof_task *task)
{
    return look_up_task(recorder, task->id, task->name, 1);
}
#endif

void prof_tasks_clear(struct prof_recorder *recorder)
{
    static const char fixed_names[PROF_FIXED_TASKS][14] = {"idle", "[interrupts]", "[other tasks]"};
    for (uint32_t i = 0; i < recorder->task_capacity; i++) {
        struct prof_task_entry *entry = &recorder->tasks[i];
        entry->cycles = 0;
        entry->id = PROF_NO_TASK_ID;
        entry->name[0] = '\0';
        if (i < PROF_FIXED_TASKS)
            prof_string_copy(entry->name, sizeof entry->name, fixed_names[i]);
    }
    recorder->tasks_used = PROF_FIXED_TASKS;
}

void prof_tasks_init(struct prof_recorder *recorder, struct prof_task_entry *tasks,
                     uint32_t capacity)
{
    /* Interrupts may stay on: until prof_init ends, no new call gets as far as the lock. */
    prof_lock_tasks(recorder);
    recorder->tasks = tasks;
    recorder->task_capacity = capacity;
    recorder->has_task_times = false;
    __atomic_store_n(&recorder->task, NULL, __ATOMIC_RELAXED);
    __atomic_store_n(&recorder->task_index, PROF_TASK_IDLE, __ATOMIC_RELAXED);
    __atomic_store_n(&recorder->interrupt_nesting, 0, __ATOMIC_RELAXED);
    prof_unlock_tasks(recorder);
}

uint64_t prof_now_without_ticks(const struct prof_recorder *recorder)
{
    struct prof_task_clock clock = prof_read_task_clock(recorder);
    return clock.cycles - clock.in_ticks;
}

void prof_charge_running_task(struct prof_recorder *recorder, uint64_t now)
{
    uint32_t entry = recorder->task_index;
    if (entry == PROF_TASK_IDLE && __atomic_load_n(&recorder->interrupt_nesting, __ATOMIC_RELAXED))
        entry = PROF_TASK_INTERRUPTS;
    recorder->tasks[entry].cycles += prof_sub_saturating(now, recorder->charged_until);
    recorder->charged_until = prof_max(now, recorder->charged_until);
}

void prof_tasks_start_timing(struct prof_recorder *recorder, uint64_t now)
{
    if (recorder->task)
        prof_note_running_task(recorder);
    recorder->charged_until = now - recorder->own_cycles;
    if (PROF_WITH_WAITS && recorder->waits)
        prof_waits_resume(recorder, now);
    __atomic_store_n(&recorder->timing_tasks, true, __ATOMIC_RELAXED);
}

uint64_t prof_tasks_stop_timing(struct prof_recorder *recorders, uint32_t count)
{
    for (uint32_t cpu = 0; cpu < count; cpu++)
        prof_lock_tasks(&recorders[cpu]);
    uint64_t now = prof_cycles();
    for (struct prof_recorder *recorder = recorders; recorder < recorders + count; recorder++) {
        recorder->has_task_times = recorder->task != NULL;
        if (recorder->timing_tasks && recorder->task)
            prof_charge_running_task(recorder, now - recorder->own_cycles);
        if (PROF_WITH_WAITS && recorder->timing_tasks && recorder->waits)
            prof_advance_run_clock(&recorder->waits->clock, now);
        __atomic_store_n(&recorder->timing_tasks, false, __ATOMIC_RELAXED);
        prof_unlock_tasks(recorder);
    }
    return now;
}

/* It releases the lock, as its two counterparts in waits.c do. */
PROF_INLINE void switch_without_waits(struct prof_recorder *recorder, struct prof_task *task)
{
    if (prof_change_task(recorder, task))
        prof_charge_switch(recorder, prof_now_without_ticks(recorder));
    prof_unlock_tasks(recorder);
}

void prof_tasks_switch(struct prof_recorder *recorder, struct prof_task *task)
{
    prof_lock_tasks(recorder);
    if (PROF_WITH_WAITS && PROF_UNLIKELY(recorder->waits_owner))
        prof_switch_with_waits(recorder, task);
    else
        switch_without_waits(recorder, task);
}

#if PROF_WITH_WAITS
PROF_NOINLINE void prof_tasks_switch_for(struct prof_recorder *recorder, struct prof_task *task,
                                         const char *reason, const struct prof_context *context,
                                         const uint64_t *frame)
{
    prof_lock_tasks(recorder);
    if (PROF_UNLIKELY(recorder->waits_owner))
        prof_switch_for_reason(recorder, task, reason, context, frame);
    else
        switch_without_waits(recorder, task);
}
#endif

void prof_tasks_interrupt(struct prof_recorder *recorder, bool entering)
{
    /* A busy task pays for the interrupts that it suffers, as it does in the samples. */
    if (__atomic_load_n(&recorder->timing_tasks, __ATOMIC_RELAXED) &&
        __atomic_load_n(&recorder->task_index, __ATOMIC_RELAXED) == PROF_TASK_IDLE) {
        prof_lock_tasks(recorder);
        if (recorder->timing_tasks && recorder->task)
            prof_charge_running_task(recorder, prof_now_without_ticks(recorder));
        prof_unlock_tasks(recorder);
    }
    uint32_t nesting = __atomic_load_n(&recorder->interrupt_nesting, __ATOMIC_RELAXED);
    nesting = entering ? nesting + 1 : nesting - (nesting > 0);
    __atomic_store_n(&recorder->interrupt_nesting, nesting, __ATOMIC_RELAXED);
}
