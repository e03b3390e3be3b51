/* The ready thread that has had the least time runs. A thread that wakes is put a little ahead of
 * the others, so it runs at once, but sleeping earns it no more than that.
 *
 * Only a thread's own CPU changes its state. Others set `woken` and send an interrupt. */
#include "kernel/task/scheduler.h"

#include "kernel/cpu/clock.h"
#include "kernel/drivers/apic.h"
#include "kernel/memory/paging.h"
#include "kernel/task/guard.h"
#include "kernel/task/lock.h"
#include "profiler/base/numbers.h"

#include <stdatomic.h>

#define SLICE_TICKS 4
#define POLL_INPUT_EVERY 32 /* ticks; it finds input whose NMI merged with another */

static uint64_t slice_cycles;
static void (*poll_input)(void);

static void charge_current(struct cpu *cpu, uint64_t now)
{
    uint64_t spent = prof_sub_saturating(now, cpu->switched_at);

    cpu->current->cycles += spent;
    cpu->current->share += spent;
    cpu->switched_at = now;
}

static struct thread *choose(struct cpu *cpu, uint64_t now)
{
    struct thread *best = NULL;
    uint64_t next_decision = NEVER;

    for (uint64_t slots = cpu->threads; slots; slots &= slots - 1) {
        struct thread *thread = thread_in_slot((uint32_t)__builtin_ctzll(slots));
        /* Only at a tick, or threads that sleep briefly would wake one another for ever. */
        if (thread->wake_at > cpu->last_tick && !thread->woken) {
            next_decision = prof_min(next_decision, thread->wake_at);
            continue;
        }
        if (thread->wake_at) {
            thread->share =
                prof_max(thread->share, prof_sub_saturating(cpu->least_share, slice_cycles));
            prof_task_wake(&thread->task);
        }
        thread->wake_at = 0;
        if (best)
            next_decision = prof_min(next_decision, now + slice_cycles);
        if (!best || thread->share < best->share)
            best = thread;
    }
    cpu->next_decision = next_decision;
    if (!best)
        return cpu->idle;
    cpu->least_share = prof_max(cpu->least_share, best->share);
    return best;
}

static void switch_to(struct cpu *cpu, struct thread *next)
{
    struct thread *previous = cpu->current;

    paging_sync_tlb();
    if (!previous->task.idle)
        fpu_save(&previous->fpu);
    if (!next->task.idle) {
        fpu_restore(&next->fpu);
        write_msr(MSR_FS_BASE, next->fs_base);
    }
    if (PROF_LIKELY(!cpu->finished))
        prof_task_switch_for(cpu->index, &next->task,
                             previous->wake_at ? previous->wait_reason : NULL, NULL);
    else
        prof_task_switch(cpu->index, &next->task);
    cpu->current = next;
    cpu->context.idle = next->task.idle;
    switch_stack(&previous->saved_rsp, next->saved_rsp, next->stack);
    thread_reap();
}

void schedule(void)
{
    struct cpu *cpu = this_cpu();
    uint64_t now = read_tsc();

    charge_current(cpu, now);
    struct thread *next = choose(cpu, now);
    if (next != cpu->current)
        switch_to(cpu, next);
}

static void end_if_cancelled(struct cpu *cpu, struct interrupt_frame *frame)
{
    if (PROF_LIKELY(!cpu->current->cancelled))
        return;
    struct prof_context context = cpu_context_of(frame);
    guard_end_interrupted(&frame->hardware, &context);
}

static void on_timer(struct interrupt_frame *frame)
{
    struct cpu *cpu = this_cpu();

    prof_interrupt_begin(cpu->index);
    apic_end_interrupt();
    if (++cpu->ticks % POLL_INPUT_EVERY == 0 && cpu->index == 0)
        poll_input();
    prof_interrupt_end(cpu->index);
    cpu->last_tick = read_tsc();
    if (cpu->last_tick >= cpu->next_decision)
        schedule();
    end_if_cancelled(cpu, frame);
}

static void on_reschedule(struct interrupt_frame *frame)
{
    apic_end_interrupt();
    schedule();
    end_if_cancelled(this_cpu(), frame);
}

void scheduler_init(void (*poll)(void))
{
    poll_input = poll;
    slice_cycles = clock_hz() / SCHEDULER_HZ * SLICE_TICKS;
    interrupt_handlers[VECTOR_TIMER] = on_timer;
    interrupt_handlers[VECTOR_RESCHEDULE] = on_reschedule;
}

void scheduler_run(void)
{
    struct cpu *cpu = this_cpu();

    paging_sync_tlb();
    cpu->context.stack_low = cpu->idle->stack.low;
    cpu->context.stack_high = cpu->idle->stack.high;
    thread_set_stack(cpu->idle, cpu->idle->stack);
    cpu->switched_at = read_tsc();
    prof_task_switch(cpu->index, &cpu->idle->task);
    apic_start_timer(SCHEDULER_HZ);
    idle_loop(cpu->idle->stack.high);
}

void thread_block_until(uint64_t deadline, const char *reason)
{
    struct thread *thread = thread_current();

    thread_hold();
    uint64_t flags = interrupts_off();
    if (!thread->woken) {
        thread->wake_at = prof_max(deadline, 1);
        thread->wait_reason = reason;
        schedule();
    }
    thread->woken = false;
    interrupts_restore(flags);
    thread_release();
}

void thread_wake(struct thread *thread)
{
    if (!atomic_exchange(&thread->woken, true))
        apic_send(cpus[thread->cpu].apic_id, VECTOR_RESCHEDULE);
}

bool thread_sleep_ns(uint64_t nanoseconds)
{
    uint64_t deadline = clock_deadline(nanoseconds);

    while (!thread_cancelled() && read_tsc() < deadline)
        thread_block_until(deadline, "sleep");
    return !thread_cancelled();
}
