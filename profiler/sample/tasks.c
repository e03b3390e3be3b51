/* Each CPU's table of the tasks that ran on it, and their time by the clock. */
#include "profiler/core/numbers.h"
#include "profiler/core/text.h"
#include "profiler/sample/recorder.h"
#include "profiler/section/stacks.h"

static bool row_has_name(const struct prof_task_row *row, const char *name)
{
    /* A row may hold only the start of a long name, less the bytes of a character that was cut. */
    size_t at = 0;
    while (row->name[at] && row->name[at] == name[at])
        at++;
    return !row->name[at] && (!name[at] || at + 4 >= sizeof row->name);
}

/* Finds the row, or makes it while fewer than `limit` are in use. PROF_ROW_OTHER otherwise. */
static uint32_t find_task_row(struct prof_recorder *recorder, uint32_t id, const char *name,
                              uint32_t limit)
{
    uint32_t span = recorder->row_capacity - PROF_FIXED_ROWS;
    uint32_t hash = id == PROF_NO_TASK_ID ? (uint32_t)prof_string_hash(name) : id * 2654435761U;
    for (uint32_t at = hash % span;; at = (at + 1) % span) {
        struct prof_task_row *row = &recorder->rows[PROF_FIXED_ROWS + at];
        if (!row->name[0]) {
            if (recorder->rows_used >= limit)
                return PROF_ROW_OTHER;
            recorder->rows_used++;
            row->id = id;
            prof_string_copy(row->name, sizeof row->name, name);
            return PROF_FIXED_ROWS + at;
        }
        if (row->id == id && row_has_name(row, name))
            return PROF_FIXED_ROWS + at;
    }
}

uint32_t prof_task_row(struct prof_recorder *recorder, uint32_t id, const char *name)
{
    if (!name || !*name)
        name = id ? "task" : "kernel";
    /* Every export knows idle time by that name alone. */
    if (row_has_name(&recorder->rows[PROF_ROW_IDLE], name))
        name = "idle (task)";
    /* The last quarter goes to one row a name, so that a flood of short tasks keeps its names. */
    uint32_t row = find_task_row(recorder, id, name, recorder->row_capacity / 4 * 3);
    if (row == PROF_ROW_OTHER)
        row = find_task_row(recorder, PROF_NO_TASK_ID, name, recorder->row_capacity - 1);
    return row;
}

void prof_tasks_clear(struct prof_recorder *recorder)
{
    static const char fixed_names[PROF_FIXED_ROWS][14] = {"idle", "[interrupts]", "[other tasks]"};
    for (uint32_t i = 0; i < recorder->row_capacity; i++) {
        struct prof_task_row *row = &recorder->rows[i];
        row->cycles = 0;
        row->id = PROF_NO_TASK_ID;
        row->name[0] = '\0';
        if (i < PROF_FIXED_ROWS)
            prof_string_copy(row->name, sizeof row->name, fixed_names[i]);
    }
    recorder->rows_used = PROF_FIXED_ROWS;
}

/* Held for a few instructions with interrupts off, and never by the tick. */
static void lock_tasks(struct prof_recorder *recorder)
{
    while (__atomic_exchange_n(&recorder->task_lock, true, __ATOMIC_ACQUIRE))
        prof_spin_hint();
}

static void unlock_tasks(struct prof_recorder *recorder)
{
    __atomic_store_n(&recorder->task_lock, false, __ATOMIC_RELEASE);
}

static void charge_running_task(struct prof_recorder *recorder, uint64_t now)
{
    if (!recorder->task)
        return;
    uint32_t row = recorder->task_row;
    if (row == PROF_ROW_IDLE && recorder->interrupt_nesting)
        row = PROF_ROW_INTERRUPTS;
    recorder->rows[row].cycles += prof_excess(now, recorder->charged_until);
    recorder->charged_until = prof_max(now, recorder->charged_until);
}

static uint32_t row_of_task(struct prof_recorder *recorder, const struct prof_task *task)
{
    return task->idle ? PROF_ROW_IDLE : prof_task_row(recorder, task->id, task->name);
}

static void set_timing(struct prof_recorder *recorder, bool timing, uint64_t now)
{
    uint64_t flags = prof_interrupts_off();
    lock_tasks(recorder);
    if (!timing)
        charge_running_task(recorder, now);
    else if (recorder->task)
        recorder->task_row = row_of_task(recorder, recorder->task);
    recorder->charged_until = now;
    recorder->timing_tasks = timing;
    unlock_tasks(recorder);
    prof_interrupts_restore(flags);
}

void prof_tasks_start_timing(struct prof_recorder *recorder, uint64_t now)
{
    set_timing(recorder, true, now);
}

void prof_tasks_stop_timing(struct prof_recorder *recorder, uint64_t now)
{
    set_timing(recorder, false, now);
}

static enum prof_status no_such_recorder(void)
{
    return prof_recorder_count ? PROF_ERROR_CPU : PROF_ERROR_NOT_READY;
}

enum prof_status prof_task_switch(uint32_t cpu, struct prof_task *task)
{
    if (cpu >= prof_recorder_count)
        return no_such_recorder();
    if (!task)
        return PROF_ERROR_ARGUMENT;
#if PROF_WITH_SECTIONS
    prof_sections_switch(cpu, task);
#endif

    struct prof_recorder *recorder = &prof_recorders[cpu];
    lock_tasks(recorder);
    struct prof_task *before = recorder->task;
    if (!before) {
        /* From here on the tick leaves the table alone, so it cannot race with the lookup below. */
        recorder->task_row = PROF_ROW_OTHER;
        recorder->charged_until = prof_cycles();
        recorder->knows_tasks = true;
    }
    __atomic_store_n(&recorder->task, task, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (recorder->timing_tasks) {
        charge_running_task(recorder, prof_cycles());
        __atomic_store_n(&recorder->task_row, row_of_task(recorder, task), __ATOMIC_RELEASE);
    }
    unlock_tasks(recorder);
    return PROF_OK;
}

static enum prof_status cross_interrupt_edge(uint32_t cpu, bool entering)
{
    if (cpu >= prof_recorder_count)
        return no_such_recorder();

    struct prof_recorder *recorder = &prof_recorders[cpu];
    /* A busy task pays for the interrupts that it suffers, as it does in the samples. */
    if (recorder->timing_tasks && recorder->task_row == PROF_ROW_IDLE) {
        lock_tasks(recorder);
        if (recorder->timing_tasks)
            charge_running_task(recorder, prof_cycles());
        unlock_tasks(recorder);
    }
#if PROF_WITH_SECTIONS
    prof_sections_interrupt(cpu, entering);
#endif
    if (entering)
        recorder->interrupt_nesting++;
    else if (recorder->interrupt_nesting)
        recorder->interrupt_nesting--;
    return PROF_OK;
}

enum prof_status prof_interrupt_begin(uint32_t cpu)
{
    return cross_interrupt_edge(cpu, true);
}

enum prof_status prof_interrupt_end(uint32_t cpu)
{
    return cross_interrupt_edge(cpu, false);
}
