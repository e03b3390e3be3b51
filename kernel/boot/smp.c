/* Starts the other CPUs, one at a time. */
#include "kernel/boot/smp.h"

#include "kernel/cpu/clock.h"
#include "kernel/cpu/panic.h"
#include "kernel/drivers/acpi.h"
#include "kernel/drivers/apic.h"
#include "kernel/memory/bytes.h"
#include "kernel/memory/pages.h"
#include "kernel/task/scheduler.h"

#define IDLE_STACK_SIZE (6 * PAGE_SIZE)
#define INIT_DELAY_NS ((uint64_t)10 * NS_PER_MS)
#define STARTUP_TRIES 500 /* an emulated CPU on a loaded host can take seconds */

extern const uint8_t smp_trampoline[], smp_trampoline_end[], smp_parking[], smp_parking_end[];

uint64_t smp_stack_top;
static _Atomic bool answered, running;

static void allocate_idle_stack(struct cpu *cpu)
{
    if (!cpu->idle->stack.high && !stack_allocate(&cpu->idle->stack, IDLE_STACK_SIZE))
        panic("there is no memory for the idle stacks; give QEMU -m 128");
}

static bool start_cpu(uint32_t apic_id, uint64_t real_mode_page)
{
    struct cpu *cpu = &cpus[cpu_count];

    thread_create_idle(cpu_count);
    allocate_idle_stack(cpu);
    cpu->apic_id = apic_id;
    smp_stack_top = cpu->idle->stack.high;
    answered = false;
    for (uint32_t try = 0; try < STARTUP_TRIES && !answered; try++) {
        apic_send(apic_id, APIC_STARTUP | (uint32_t)(real_mode_page / PAGE_SIZE));
        for (uint64_t end = clock_deadline(INIT_DELAY_NS); !answered && read_tsc() < end;)
            spin_hint();
    }
    if (answered)
        return true;
    apic_send(apic_id, APIC_INIT); /* or it might wake later, on the next CPU's stack */
    return false;
}

static void on_wake(struct interrupt_frame *frame)
{
    (void)frame;
    apic_end_interrupt();
}

void smp_start_cpus(uint64_t real_mode_page)
{
    cpus[0].apic_id = apic_own_id();
    allocate_idle_stack(&cpus[0]);
    if (!real_mode_page)
        return;

    memcpy(physical_to_pointer(real_mode_page), smp_trampoline,
           (size_t)(smp_trampoline_end - smp_trampoline));
    apic_send(APIC_ALL_OTHERS, APIC_INIT);
    clock_spin_ns(INIT_DELAY_NS);
    for (uint32_t index = 0; index < acpi.cpu_count && cpu_count < MAX_CPUS; index++)
        if (acpi.apic_ids[index] != cpus[0].apic_id &&
            start_cpu(acpi.apic_ids[index], real_mode_page))
            cpu_count++;

    /* Park the CPUs that are not used. One that runs already ignores this. */
    memcpy(physical_to_pointer(real_mode_page), smp_parking,
           (size_t)(smp_parking_end - smp_parking));
    apic_send(APIC_ALL_OTHERS, APIC_STARTUP | (uint32_t)(real_mode_page / PAGE_SIZE));
}

void smp_run(void)
{
    interrupt_handlers[VECTOR_WAKE] = on_wake;
    running = true;
    for (uint32_t index = 1; index < cpu_count; index++)
        apic_send(cpus[index].apic_id, VECTOR_WAKE);
    scheduler_run();
}

void smp_cpu_main(void)
{
    cpu_init(cpu_count);
    apic_enable();
    answered = true;

    /* Halted, since an emulated CPU that spins takes the host's time from the one that boots. */
    while (!running)
        __asm__ volatile("sti; hlt; cli" ::: "memory");
    scheduler_run();
}
