/* Writes samples onto the tape. */
#include <math.h>
#include <stdatomic.h>

#include "profiler/host/plugin/cpu.h"
#include "profiler/host/plugin/cpu_state.h"

#define RANDOM_STEPS ((uint64_t)1 << 53)

/* Geometric, so each event is sampled or not by itself, and no loop can fall into step. */
int64_t sample_draw_gap(struct cpu *cpu)
{
    double uniform = (double)(1 + prof_random_below(&cpu->random, RANDOM_STEPS)) / RANDOM_STEPS;
    return tape->period == 1 ? 0 : (int64_t)(log(uniform) / log1p(-1.0 / tape->period));
}

void sample_take_snapshot(struct cpu *cpu)
{
    cpu->snapshot.block = cpu->block;
    cpu->snapshot.has_registers = true;
    cpu->snapshot.start = walk_start_read(cpu->index, cpu->block->address ^ PROF_PC_INTERRUPTED);
    cpu->snapshot.space = guest_address_space(cpu->index);
}

/* Once the table is nearly full, further address spaces of one name share an entry. */
static uint32_t find_task(struct tape_cpu *taped, const char *name, uint32_t id)
{
    bool is_crowded = taped->task_count >= PROF_MAX_TASKS / 2;
    uint32_t shared = PROF_TASK_OTHER;
    for (uint32_t i = taped->task_count; i-- > PROF_FIXED_TASKS;) {
        const struct prof_task_entry *task = &taped->tasks[i];
        if ((task->id != id && task->id != PROF_NO_TASK_ID) || strcmp(task->name, name) != 0)
            continue;
        if (task->id == id)
            return i;
        shared = is_crowded ? i : shared;
    }
    if (shared != PROF_TASK_OTHER || taped->task_count == PROF_MAX_TASKS)
        return shared;
    struct prof_task_entry *task = &taped->tasks[taped->task_count];
    task->id = is_crowded ? PROF_NO_TASK_ID : id;
    g_strlcpy(task->name, name, sizeof task->name);
    atomic_signal_fence(memory_order_release);
    return taped->task_count++;
}

static uint32_t task_of(struct cpu *cpu, const struct walk *walk)
{
    const char *name = walk->program != NO_IMAGE ? tape->images[walk->program].name
                       : walk->reaches_user      ? "[user]"
                                                 : "[kernel]";
    uint64_t page = cpu->snapshot.space / PAGE_SIZE;
    return find_task(cpu->taped, tape->lacks_registers ? "[all]" : name,
                     page ? (uint32_t)page : PROF_NO_TASK_ID);
}

/* QEMU may be killed at any moment, so the sample has no callers until all of them are in. */
static void store(struct cpu *cpu, struct prof_sample *stored, uint64_t address, uint64_t time)
{
    struct walk walk;
    g_mutex_lock(&recorder_lock);
    walk_stack(&walk, cpu->index, &cpu->snapshot);
    g_mutex_unlock(&recorder_lock);

    struct prof_sample begun, whole;
    prof_sample_begin(&begun, time);
    prof_sample_set_task(&begun, task_of(cpu, &walk));
    whole = begun;
    prof_sample_set_walk(&begun, (struct prof_walk){0, PROF_STACK_LOST});
    prof_sample_set_walk(&whole, walk.result);

    *stored = begun;
    atomic_signal_fence(memory_order_release);
    stored->pcs[0] = walk_stored_pc(&cpu->snapshot.block->place, address ^ PROF_PC_INTERRUPTED);
    memcpy(&stored->pcs[1], walk.callers, walk.result.callers * sizeof *walk.callers);
    atomic_signal_fence(memory_order_release);
    *stored = whole;
}

/* A full array stays a uniform random part of all samples, as the tick's does. */
void sample_add(struct cpu *cpu, uint64_t address, uint64_t time)
{
    uint64_t seen = cpu->taped->seen;
    uint64_t index = seen < tape->capacity ? seen : prof_random_below(&cpu->random, seen + 1);
    if (index < tape->capacity)
        store(cpu,
              prof_sample_after(tape_samples_of(tape, cpu->index),
                                index * prof_sample_size(tape->depth, false)),
              address, time);
    atomic_signal_fence(memory_order_release);
    cpu->taped->seen++;
}
