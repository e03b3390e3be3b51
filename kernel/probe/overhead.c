/* Keeps the cost of traps, ticks and delayed interrupts out of sections.
 *
 * A handler can time only its own body. The way into it and out of it is measured once, at boot,
 * on the smallest code that takes each kind of trap. */
#include "kernel/probe/probe.h"
#include "kernel/probe/state.h"

#define INT_SIZE 2

/* In calibration.asm. Each is `ret`, with at most one instruction before it. */
void trial_nothing(void), trial_nop(void), trial_breakpoint(void), trial_marker(void),
    trial_tick(void);

uint64_t quick_step_cycles; /* for step.asm */

static struct breakpoint *trial;
static interrupt_handler *timer_handler;
static uint64_t timer_overhead;

static void call_timer_handler(void *frame)
{
    timer_handler(frame);
}

/* An interrupt that came due while a marker or a trap kept interrupts off arrives as that ends. */
static void on_timer_with_sections(struct interrupt_frame *frame)
{
    struct cpu *cpu = this_cpu();
    uint64_t rip = frame->hardware.rip;
    bool was_delayed = rip == cpu->trap_returned_to || is_library_code(rip);

    cpu->trap_returned_to = 0;
    if (was_delayed)
        prof_run_delayed_interrupt(cpu->index, call_timer_handler, frame, timer_overhead);
    else
        timer_handler(frame);
}

void overhead_exclude_interrupts(void)
{
    interrupt_set_entry(VECTOR_NMI, nmi_entry_timed);
    timer_handler = interrupt_handlers[VECTOR_TIMER];
    __atomic_store_n(&interrupt_handlers[VECTOR_TIMER], on_timer_with_sections, __ATOMIC_RELEASE);
}

static void prepare_trial(void)
{
    *trial->byte = INT3;
}

/* An int3 that nobody waits for is taken out. One that is waited for is stepped over. */
static uint64_t calibrate_breakpoint(enum prof_trap_kind kind, uint32_t waits)
{
    trial->waits = waits;
    uint64_t overhead = prof_trap_calibrate(kind, prepare_trial, trial_breakpoint, trial_nothing);
    trial->waits = 0;
    return overhead;
}

void overhead_calibrate_traps(void)
{
    prof_trap_calibrate(PROF_TRAP_INT, prepare_trial, trial_marker, trial_nothing);
    calibrate_breakpoint(PROF_TRAP_BREAKPOINT, 0);
    calibrate_breakpoint(PROF_TRAP_STEP, 1);
}

static void mark_next_as_delayed(struct interrupt_frame *frame)
{
    this_cpu()->trap_returned_to = frame->hardware.rip;
}

void overhead_calibrate(void)
{
    for (uint32_t index = 0; index < cpu_count; index++)
        cpus[index].section_clock = prof_section_clock(index);
    trial = breakpoint_make(NULL, (uint64_t)trial_breakpoint);
    overhead_calibrate_traps();
    trial->steps_quickly = true;
    quick_step_cycles = calibrate_breakpoint(PROF_TRAP_NONE, 1);

    /* Here `int` stands in for an interrupt, so it is compared with an instruction. */
    interrupt_set_entry(VECTOR_NMI, nmi_entry_calibration);
    nmi_overhead =
        (uint32_t)prof_trap_calibrate(PROF_TRAP_NONE, prepare_trial, trial_tick, trial_nop);
    interrupt_set_entry(VECTOR_NMI, nmi_entry);

    timer_handler = mark_next_as_delayed;
    interrupt_handlers[VECTOR_SECTION_END] = on_timer_with_sections;
    this_cpu()->trap_returned_to = (uint64_t)trial_marker + INT_SIZE;
    timer_overhead = prof_trap_calibrate(PROF_TRAP_NONE, prepare_trial, trial_marker, trial_nop);
    traps_init();
}
