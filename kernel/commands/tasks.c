/* Tasks, Wait and Kill. */
#include "kernel/commands/commands.h"
#include "kernel/cpu/clock.h"
#include "kernel/memory/pages.h"
#include "kernel/task/thread.h"
#include "profiler/base/numbers.h"
#include "profiler/base/port.h"

#define KILL_AGAIN_NS ((uint64_t)10 * NS_PER_MS)

/* The task with the lowest id above `id`. False if there is none. */
static bool find_next(uint32_t id, struct task_summary *next)
{
    struct task_summary task;
    bool found = false;

    for (uint32_t slot = 0; slot < MAX_THREADS; slot++) {
        if (task_describe(slot, &task) && task.identity.id > id &&
            (!found || task.identity.id < next->identity.id)) {
            *next = task;
            found = true;
        }
    }
    return found;
}

static enum prof_status run_tasks(const struct prof_arguments *arguments)
{
    struct task_summary task;

    (void)arguments;
    prof_print(PROF_BOLD "   Id  CPU  State       CPU time  Name" PROF_PLAIN "\n");
    for (uint32_t id = 0; find_next(id, &task); id = task.identity.id) {
        const char *state = task.waiting ? "waiting" : "ready";
        prof_print("%5u  %3u  %-7s  %10ss  %s\n", task.identity.id, task.cpu,
                   task.running ? "running" : state,
                   prof_decimal(prof_scale(task.cycles, 1000, clock_hz()), 3).text,
                   task.identity.name);
    }
    prof_print("Free memory: %zu KiB of %zu KiB\n", pages_free_count() * PAGE_SIZE / 1024,
               pages_total_count() * PAGE_SIZE / 1024);
    return PROF_OK;
}

const struct prof_command tasks_command =
    PROF_COMMAND("Tasks", "Lists the tasks, and shows the free memory", "Tasks", run_tasks);

/* A background task waits only for older ones, or two could wait for each other. */
static bool must_wait(void)
{
    const struct thread *waiter = thread_current();
    struct task_summary task;

    task_watch_endings();
    for (uint32_t slot = 0; slot < MAX_THREADS; slot++)
        if (task_describe(slot, &task) && task.background &&
            (!waiter->background || task.first_id < waiter->first_id))
            return true;
    return false;
}

static enum prof_status run_wait(const struct prof_arguments *arguments)
{
    (void)arguments;
    while (must_wait()) {
        if (thread_cancelled())
            return PROF_ERROR_CANCELLED;
        thread_block_until(NEVER, "task's end");
    }
    return PROF_OK;
}

const struct prof_command wait_command = PROF_COMMAND(
    "Wait", "Waits until the background tasks have ended", "Spawn Busy 200; Wait", run_wait);

static enum prof_status end_task(uint32_t slot, uint32_t id)
{
    for (;;) {
        task_watch_endings();
        if (!task_cancel(slot, id))
            return PROF_OK;
        if (thread_cancelled())
            return PROF_ERROR_CANCELLED;
        thread_block_until(clock_deadline(KILL_AGAIN_NS), "task's end");
    }
}

static enum prof_status run_kill(const struct prof_arguments *arguments)
{
    uint32_t id = prof_argument_number(arguments, 0);
    struct task_summary task;

    for (uint32_t slot = 0; slot < MAX_THREADS; slot++) {
        if (!task_describe(slot, &task) || (task.identity.id != id && task.first_id != id))
            continue;
        if (!task.background && task.first_id == id)
            return prof_fail(PROF_ERROR_ARGUMENT,
                             "Kill: task %u is the kernel's own; Kill ends commands and modules",
                             id);
        enum prof_status status = end_task(slot, task.background ? task.first_id : id);
        if (status == PROF_OK)
            prof_print("Task %u (%s) ended\n", id, task.identity.name);
        return status;
    }
    return prof_fail(PROF_ERROR_NOT_FOUND, "Kill: there is no task %u; Tasks lists them", id);
}

static const struct prof_parameter kill_parameters[] = {
    PROF_PARAMETER(NUMBER, "id", "The task's id, from Spawn or Tasks", .required = true, .min = 1,
                   .max = UINT32_MAX),
};

const struct prof_command kill_command =
    PROF_COMMAND("Kill", "Ends a task", "Kill 3", run_kill, PROF_PARAMETERS(kill_parameters));
