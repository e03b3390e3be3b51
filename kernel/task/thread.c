/* The table of threads: starting, naming, listing and ending them. Entries are never freed, so a
 * late thread_wake is harmless. */
#include "kernel/task/thread.h"

#include "kernel/cpu/clock.h"
#include "kernel/drivers/apic.h"
#include "kernel/memory/pages.h"
#include "kernel/task/lock.h"
#include "kernel/task/scheduler.h"
#include "profiler/base/numbers.h"
#include "profiler/base/text.h"

#include <stdatomic.h>

#define THREAD_STACK_SIZE (16 * PAGE_SIZE)

static struct thread threads[MAX_THREADS], idle_threads[MAX_CPUS];

static struct spin_lock lock = SPIN_LOCK("threads"); /* guards these, and every identity */
static uint64_t slots_in_use;
static uint32_t last_id;

static _Atomic uint64_t watchers; /* the threads to wake when one ends */

struct thread *thread_current(void)
{
    return this_cpu()->current;
}

struct thread *thread_in_slot(uint32_t slot)
{
    return &threads[slot];
}

void thread_set_stack(struct thread *thread, struct stack stack)
{
    thread->stack = stack;
    thread->task.stack_low = stack.low;
    thread->task.stack_high = stack.high;
}

void thread_create_idle(uint32_t cpu)
{
    idle_threads[cpu].task = (struct prof_task){.name = "idle", .idle = true};
    idle_threads[cpu].cpu = cpu;
    cpus[cpu].current = cpus[cpu].idle = &idle_threads[cpu];
}

static void thread_main(void)
{
    struct cpu *cpu = this_cpu();
    struct thread *thread = cpu->current;

    thread_reap();
    interrupts_on();
    thread->function(thread->argument);
    interrupts_off();
    prof_task_end();
    cpu->threads &= ~((uint64_t)1 << thread->slot);
    cpu->finished = thread;
    schedule();
}

void thread_reap(void)
{
    struct cpu *cpu = this_cpu();
    struct thread *thread = cpu->finished;

    if (PROF_LIKELY(!thread))
        return;
    cpu->finished = NULL;
    stack_free(thread->stack);
    spin_lock(&lock);
    slots_in_use &= ~((uint64_t)1 << thread->slot);
    spin_unlock(&lock);
    for (uint64_t slots = atomic_exchange(&watchers, 0); slots; slots &= slots - 1)
        thread_wake(&threads[__builtin_ctzll(slots)]);
}

static struct thread *take_slot(struct thread_options options, struct stack stack)
{
    if (slots_in_use == UINT64_MAX)
        return NULL;
    uint32_t slot = (uint32_t)__builtin_ctzll(~slots_in_use);
    struct thread *thread = &threads[slot];
    uint32_t id = ++last_id;

    slots_in_use |= (uint64_t)1 << slot;
    *thread = (struct thread){
        .task = {.id = id, .name = thread->identity.name},
        .identity.id = id,
        .saved_rsp = prepare_stack(stack, thread_main),
        .wake_at = 1, /* it starts as if it woke */
        .slot = slot,
        .cpu = options.cpu,
        .first_id = id,
        .background = options.background,
    };
    thread_set_stack(thread, stack);
    thread->fpu = fpu_initial_state;
    prof_string_copy(thread->identity.name, TASK_NAME_SIZE, options.name);
    return thread;
}

uint32_t thread_start(struct thread_options options, void (*function)(void *), void *argument)
{
    struct stack stack;

    if (!stack_allocate(&stack, THREAD_STACK_SIZE))
        return 0;
    spin_lock(&lock);
    struct thread *thread = take_slot(options, stack);
    spin_unlock(&lock);
    if (!thread) {
        stack_free(stack);
        return 0;
    }
    uint32_t id = thread->first_id;
    thread->function = function;
    thread->argument = argument;
    cpus[options.cpu].threads |= (uint64_t)1 << thread->slot;
    apic_send(cpus[options.cpu].apic_id, VECTOR_RESCHEDULE);
    return id;
}

static uint64_t cycles_run(const struct thread *thread)
{
    const struct cpu *cpu = &cpus[thread->cpu];

    return thread->cycles +
           (cpu->current == thread ? prof_sub_saturating(read_tsc(), cpu->switched_at) : 0);
}

static void set_identity(struct thread *thread, const struct identity *identity)
{
    thread->identity = *identity;
    thread->task.id = identity->id;
    prof_task_switch(thread->cpu, &thread->task);
}

struct identity thread_take_identity(const char *name)
{
    struct thread *thread = thread_current();
    struct identity old = thread->identity, fresh = old;

    prof_string_copy(fresh.name, sizeof(fresh.name), name);
    spin_lock(&lock);
    if (!prof_string_equal(fresh.name, old.name)) {
        fresh.id = ++last_id;
        fresh.other_cycles = cycles_run(thread);
    }
    set_identity(thread, &fresh);
    spin_unlock(&lock);
    return old;
}

void thread_restore_identity(const struct identity *identity)
{
    struct thread *thread = thread_current();
    struct identity restored = *identity;

    spin_lock(&lock);
    if (restored.id != thread->identity.id)
        restored.other_cycles += cycles_run(thread) - thread->identity.other_cycles;
    set_identity(thread, &restored);
    spin_unlock(&lock);
}

void thread_set_fs_base(uint64_t base)
{
    thread_current()->fs_base = base;
    atomic_signal_fence(memory_order_seq_cst);
    write_msr(MSR_FS_BASE, base);
}

uint64_t thread_cpu_ns(void)
{
    uint64_t flags = interrupts_off();
    uint64_t cycles = cycles_run(thread_current());

    interrupts_restore(flags);
    return clock_to_ns(cycles);
}

void thread_wake_all(void)
{
    for (uint32_t cpu = 0; cpu < cpu_count; cpu++)
        for (uint64_t slots = cpus[cpu].threads; slots; slots &= slots - 1)
            if (threads[__builtin_ctzll(slots)].wake_at)
                thread_wake(&threads[__builtin_ctzll(slots)]);
}

void thread_cancel(struct thread *thread)
{
    thread->cancelled = true;
    thread_wake(thread);
    if (thread->guard)
        apic_send(cpus[0].apic_id, APIC_NMI); /* see handlers/nmi.c */
}

bool thread_cancelled(void)
{
    return thread_current()->cancelled;
}

bool task_describe(uint32_t slot, struct task_summary *summary)
{
    const struct thread *thread = &threads[slot];

    spin_lock(&lock);
    const struct cpu *cpu = &cpus[thread->cpu];
    bool exists = slots_in_use >> slot & 1, running = cpu->current == thread;
    *summary = (struct task_summary){
        .identity = thread->identity,
        .first_id = thread->first_id,
        .cpu = thread->cpu,
        .cycles = prof_sub_saturating(cycles_run(thread), thread->identity.other_cycles),
        .background = thread->background,
        .running = running,
        .waiting = thread->wake_at > 1,
    };
    spin_unlock(&lock);
    return exists;
}

bool task_any_in_background(void)
{
    struct task_summary task;

    for (uint32_t slot = 0; slot < MAX_THREADS; slot++)
        if (task_describe(slot, &task) && task.background)
            return true;
    return false;
}

bool task_cancel(uint32_t slot, uint32_t id)
{
    struct thread *thread = &threads[slot];

    spin_lock(&lock);
    bool found =
        (slots_in_use >> slot & 1) && (thread->identity.id == id || thread->first_id == id);
    if (found)
        thread_cancel(thread);
    spin_unlock(&lock);
    return found;
}

void task_watch_endings(void)
{
    watchers |= (uint64_t)1 << thread_current()->slot;
}
