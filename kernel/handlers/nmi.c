/* How the one NMI vector is shared. Besides the profiler's tick, NMIs bring input (the keyboard and
 * COM1), requests to end a task, and panics, since all must reach code that keeps interrupts off.
 *
 * An NMI does not say where it came from. entry.asm asks the PIT's driver if a tick is due, and
 * otherwise comes here, where every other source is polled. Two NMIs that arrive together merge
 * into one, so a tick can hide another source; therefore every 64th tick comes here too. */
#include "kernel/console/input.h"
#include "kernel/cpu/panic.h"
#include "kernel/drivers/apic.h"
#include "kernel/drivers/pit.h"
#include "kernel/task/guard.h"
#include "kernel/task/thread.h"

#define POLL_EVERY_TICKS 64

/* A task cannot be ended at just any instruction, so CPU 0 asks again at each tick. */
static void retry_cancelled_tasks(void)
{
    bool any_left = false;

    for (uint32_t index = 0; index < cpu_count; index++) {
        const struct thread *thread = __atomic_load_n(&cpus[index].current, __ATOMIC_RELAXED);
        if (!thread->cancelled || !thread->guard)
            continue;
        any_left = true;
        if (index != 0)
            apic_send(cpus[index].apic_id, APIC_NMI);
    }
    if (any_left)
        cpus[0].nmi_countdown = 1;
    pit_keep_ticking(any_left);
}

/* True if it ended the interrupted code. */
static bool serve_other_sources(struct cpu *cpu, struct hardware_frame *frame)
{
    cpu->nmi_countdown = POLL_EVERY_TICKS;
    if (panicking) {
        panic_halt_others();
        return false;
    }
    if (cpu->index == 0) {
        input_poll();
        retry_cancelled_tasks();
    }
    return cpu->current->cancelled && guard_end_interrupted(frame, &cpu->context);
}

void nmi_handle_other(struct hardware_frame *frame)
{
    uint64_t interrupted_gs = cpu_reclaim_gs();

    if (!serve_other_sources(this_cpu(), frame))
        write_msr(MSR_GS_BASE, interrupted_gs);
}

void nmi_poll_soon(void)
{
    __atomic_store_n(&cpus[0].nmi_countdown, 1, __ATOMIC_SEQ_CST);
    apic_send(cpus[0].apic_id, APIC_NMI);
}
