/* Spawn: a command in a thread of its own. */
#include "kernel/commands/commands.h"
#include "kernel/drivers/launcher.h"
#include "kernel/memory/bytes.h"
#include "kernel/memory/heap.h"
#include "kernel/task/lock.h"
#include "kernel/task/thread.h"
#include "profiler/base/port.h"

enum {
    CPU,
    COMMAND
};

/* Held until Spawn has printed its line, so that the task's own output comes after. */
static struct mutex announcing = MUTEX("spawn");

static uint32_t least_busy_cpu(void)
{
    uint32_t load[MAX_CPUS] = {[0] = 1}; /* foreground commands run there */
    uint32_t best = 0;
    struct task_summary task;

    for (uint32_t slot = 0; slot < MAX_THREADS; slot++)
        if (task_describe(slot, &task) && task.background)
            load[task.cpu] += task.waiting ? 2 : 3;
    for (uint32_t cpu = 1; cpu < cpu_count; cpu++)
        if (load[cpu] < load[best])
            best = cpu;
    return best;
}

/* The name that the first command is going to take, so that the task keeps its id. */
static void choose_name(const struct prof_arguments *arguments, char name[TASK_NAME_SIZE])
{
    struct prof_arguments nested;

    if (!prof_peek_nested(arguments, &nested))
        prof_string_copy(name, TASK_NAME_SIZE, arguments->command->name);
    else if (prof_string_equal(nested.command->name, "Run"))
        prof_argument_copy(&nested, 0, name, TASK_NAME_SIZE);
    else
        prof_string_copy(name, TASK_NAME_SIZE, nested.command->name);
}

static void run_copy(void *line)
{
    mutex_lock(&announcing);
    mutex_unlock(&announcing);
    enum prof_status status = prof_command(line);
    if (status != PROF_OK && status != PROF_ERROR_CANCELLED)
        launcher_report("background", 1);
    heap_free(line);
}

static enum prof_status run_spawn(const struct prof_arguments *arguments)
{
    struct prof_text line = prof_argument_text(arguments, COMMAND);
    char name[TASK_NAME_SIZE];
    struct thread_options options = {.name = name, .background = true};

    choose_name(arguments, name);
    options.cpu = prof_argument_given(arguments, CPU) ? prof_argument_number(arguments, CPU)
                                                      : least_busy_cpu();
    char *copy = heap_allocate(line.length + 1);
    mutex_lock(&announcing);
    uint32_t id = copy ? thread_start(options, run_copy, memcpy(copy, line.bytes, line.length)) : 0;
    if (id)
        prof_print("Task %u (%s) started on CPU %u\n", id, name, options.cpu);
    mutex_unlock(&announcing);
    if (!id) {
        heap_free(copy);
        return prof_fail(PROF_ERROR_MEMORY,
                         "Spawn: no room for a task: memory is full, or there are %u already",
                         MAX_THREADS);
    }
    return PROF_OK;
}

static const struct prof_parameter spawn_parameters[] = {
    [CPU] =
        PROF_PARAMETER(CPU, "cpu", "Where it runs; the least busy CPU if left out",
                       .alias = "cpu_num", .named_only = true, .no_preset = true, .one_cpu = true),
    [COMMAND] = PROF_PARAMETER(COMMAND, "command", "What it runs", .required = true),
};

const struct prof_command spawn_command =
    PROF_COMMAND("Spawn", "Runs a command in the background", "Spawn cpu=0 Busy 500 50", run_spawn,
                 PROF_PARAMETERS(spawn_parameters));
