/* What each CPU has of its own. GS points to it. */
#ifndef KERNEL_CPU_CPU_H
#define KERNEL_CPU_CPU_H

#include "kernel/cpu/interrupt.h"
#include "kernel/cpu/x86.h"
#include "profiler/include/tickprof_port.h"

#define MAX_CPUS 16

/* The numbers of the interrupt stacks in the TSS. */
enum interrupt_stack {
    STACK_NMI = 1,
    STACK_DOUBLE_FAULT,
    STACK_FAULT,
    STACK_ENTRY
};

struct __attribute__((packed)) task_state_segment {
    uint32_t reserved;
    uint64_t ring_stacks[3];
    uint64_t interrupt_stacks[8]; /* by enum interrupt_stack; the first is reserved */
    uint8_t unused[10];
    uint16_t io_map;
};

struct cpu {
    /* For its NMI handler. layout.inc repeats these offsets. */
    _Alignas(64) uint8_t nmi_stack[4096];
    struct prof_context context;
    uint32_t nmi_countdown;  /* ticks until nmi_handle_other is called anyway */
    uint32_t nmi_began_at;   /* the low half of the cycle counter */
    uint64_t *section_clock; /* see prof_section_clock */

    /* For its probes. layout.inc repeats these too. */
    struct breakpoint *quick_step; /* where a step is under way, with interrupts off */
    uint64_t quick_step_flags;     /* the flags to flip back after it */
    uint64_t trap_returned_to;     /* the rip that the latest trap returned to */

    /* Used only by this CPU, with interrupts off. */
    struct thread *current;
    struct thread *finished; /* has ended, but still has its stack */
    uint64_t next_decision;  /* when the scheduler has work again, in cycles */
    uint64_t switched_at, least_share;
    uint64_t tlb_generation;
    uint64_t last_tick; /* in cycles */
    uint32_t ticks;

    /* Used by any CPU. */
    _Atomic uint64_t threads; /* a bit for each slot */

    /* Fixed once it runs. */
    struct cpu *self;
    uint32_t index, apic_id;
    uint64_t descriptors[5];
    struct task_state_segment segment;
    struct thread *idle;
    _Alignas(16) uint8_t entry_stack[128];
    _Alignas(16) uint8_t fault_stack[8192], double_fault_stack[8192];
};

extern struct cpu cpus[MAX_CPUS];
extern uint32_t cpu_count;

/* Threads do not move, so the answer stays true. */
PROF_INLINE struct cpu *this_cpu(void)
{
    struct cpu *cpu;
    __asm__ volatile("mov %%gs:%c1, %0" : "=r"(cpu) : "i"(offsetof(struct cpu, self)));
    return cpu;
}

/* Makes the calling CPU number `index`. */
void cpu_init(uint32_t index);

/* For an NMI or a fault, which may come while a module has changed GS: points GS at this CPU again.
 * Returns the base that GS had. */
uint64_t cpu_reclaim_gs(void);

/* The interrupted code, on the running thread's stack. */
struct prof_context cpu_context_of(const struct interrupt_frame *frame);

#endif
