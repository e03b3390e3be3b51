/* NMIs that are not the profiler's tick: input, a request to end a task, or a panic.
 *
 * They are NMIs so that they reach code that keeps interrupts off. NMIs merge, and a tick can hide
 * one, so every ATTEND_EVERY-th tick comes here as well. */
#include "kernel/console/input.h"
#include "kernel/cpu/cpu.h"
#include "kernel/cpu/interrupt.h"
#include "kernel/cpu/panic.h"
#include "kernel/drivers/apic.h"
#include "kernel/drivers/rtc.h"
#include "kernel/task/guard.h"

#define ATTEND_EVERY 64

/* A task cannot be ended at just any instruction, so CPU 0 asks again at each pulse of the RTC. */
static void pursue_cancelled_tasks(void)
{
    bool pursuing = false;

    for (uint32_t index = 0; index < cpu_count; index++) {
        const struct thread *thread = __atomic_load_n(&cpus[index].current, __ATOMIC_RELAXED);
        if (!thread->cancelled || !thread->guard)
            continue;
        pursuing = true;
        if (index != 0)
            apic_send_nmi(cpus[index].apic_id);
    }
    rtc_pulse(pursuing);
}

void nmi_attend(struct hardware_frame *frame)
{
    struct cpu *cpu = this_cpu();

    cpu->nmi_countdown = ATTEND_EVERY;
    if (panicking) {
        panic_halt_others();
        return;
    }
    if (cpu->index == 0) {
        input_poll();
        pursue_cancelled_tasks();
    }
    if (cpu->current->cancelled)
        guard_end_interrupted(frame, &cpu->context);
}

void nmi_attend_soon(void)
{
    __atomic_store_n(&cpus[0].nmi_countdown, 1, __ATOMIC_SEQ_CST);
    apic_send_nmi(cpus[0].apic_id);
}
