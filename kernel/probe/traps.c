/* The handlers of int3, of the step that follows it, and of int 0x7C and 0x7D.
 *
 * A step puts the instruction's first byte back, sets the trap flag and turns interrupts off, so
 * that no other task on this CPU finds the byte unpatched. The debug trap after it undoes all
 * three. step.asm does that for a plain instruction in a module. on_step serves the rest: the
 * kernel's code, `rep`, instructions that use the interrupt flag, and every step while events are
 * counted. */
#include "kernel/probe/probe.h"
#include "kernel/probe/state.h"

#define FLAG_TRAP 0x100U

extern const uint8_t step_entry[];

PROF_INLINE struct probe_thread *enter_trap(struct interrupt_frame *frame, enum prof_trap_kind kind)
{
    const struct cpu *cpu = this_cpu();
    struct probe_thread *thread = &probe_threads[cpu->current->slot];
    thread->frame = frame;
    prof_trap_enter(&thread->trap, cpu->index, kind);
    return thread;
}

PROF_INLINE void leave_trap(struct probe_thread *thread, const struct interrupt_frame *frame,
                            enum prof_trap_kind kind)
{
    this_cpu()->trap_returned_to = frame->hardware.rip;
    prof_trap_leave(&thread->trap, kind);
}

PROF_INLINE void begin_step(struct probe_thread *thread, struct interrupt_frame *frame,
                            struct breakpoint *breakpoint)
{
    uint64_t *flags = &frame->hardware.rflags;
    uint64_t turned_off = *flags & FLAG_INTERRUPTS;
    breakpoint->steppers++;
    *breakpoint->byte = breakpoint->original;
    if (PROF_LIKELY(breakpoint->steps_quickly && !prof_counts_events())) {
        struct cpu *cpu = this_cpu();
        cpu->quick_step = breakpoint;
        cpu->quick_step_flags = turned_off | FLAG_TRAP;
    } else {
        turned_off = breakpoint->uses_interrupt_flag ? 0 : turned_off;
        thread->stepping = breakpoint;
        thread->flag_to_restore = turned_off;
        if (breakpoint->is_shared && breakpoint->waits)
            calls_warn_of_step(breakpoint);
    }
    *flags ^= turned_off | FLAG_TRAP;
}

void step_abandon(struct probe_thread *thread)
{
    if (!thread->stepping)
        return;
    thread->stepping->steppers--;
    breakpoint_refresh(thread->stepping);
    thread->stepping = NULL;
}

static void finish_step(struct probe_thread *thread, struct hardware_frame *frame)
{
    frame->rflags = (frame->rflags & ~(uint64_t)FLAG_TRAP) | thread->flag_to_restore;
    if (thread->stepping->pushes_flags)
        *(uint16_t *)frame->rsp &= (uint16_t)~FLAG_TRAP;
    probe_lock();
    step_abandon(thread);
    probe_unlock();
}

static void on_step(struct interrupt_frame *frame)
{
    struct probe_thread *thread = enter_trap(frame, PROF_TRAP_STEP);
    const struct breakpoint *breakpoint = thread->stepping;
    if (!breakpoint)
        interrupt_unexpected(frame);
    /* An instruction with `rep` traps after each round. */
    if (!breakpoint->may_repeat || frame->hardware.rip != breakpoint->address)
        finish_step(thread, &frame->hardware);
    leave_trap(thread, frame, PROF_TRAP_STEP);
}

/* The program's own int3, which is a fault like any other. */
static PROF_NOINLINE _Noreturn void fault_on_breakpoint(struct interrupt_frame *frame)
{
    probe_unlock();
    frame->hardware.rip++;
    interrupt_unexpected(frame);
}

static PROF_NOINLINE void pause_in_trap(struct probe_thread *thread, enum prof_trap_kind kind)
{
    struct interrupt_frame *frame = thread->frame;
    prof_trap_leave(&thread->trap, kind);
    pause_task(thread, frame);
    enter_trap(frame, kind);
}

static PROF_NOINLINE void pause_at_breakpoint(struct probe_thread *thread,
                                              const struct breakpoint *breakpoint)
{
    if (thread->pause_breakpoint && thread->pause_breakpoint != breakpoint)
        return;
    pause_abandon(thread);
    probe_unlock();
    pause_in_trap(thread, PROF_TRAP_BREAKPOINT);
    probe_lock();
}

/* entry.asm has moved rip back to the int3. */
static void on_breakpoint(struct interrupt_frame *frame)
{
    struct probe_thread *thread = enter_trap(frame, PROF_TRAP_BREAKPOINT);
    probe_lock();
    struct breakpoint *breakpoint = breakpoint_at(frame->hardware.rip);
    if (PROF_UNLIKELY(!breakpoint))
        fault_on_breakpoint(frame);
    if (breakpoint->waits | breakpoint->ends)
        calls_end_at(thread, breakpoint);
    for (uint64_t set = breakpoint->begins; set; set &= set - 1)
        calls_begin(thread, &probes[__builtin_ctzll(set)]);
    if (PROF_UNLIKELY(thread->will_pause))
        pause_at_breakpoint(thread, breakpoint);
    if (breakpoint_is_wanted(breakpoint))
        begin_step(thread, frame, breakpoint);
    else
        *breakpoint->byte = breakpoint->original;
    probe_unlock();
    leave_trap(thread, frame, PROF_TRAP_BREAKPOINT);
}

static void on_marker(struct interrupt_frame *frame)
{
    struct probe_thread *thread = enter_trap(frame, PROF_TRAP_INT);
    struct prof_marker marker = {(const char *)frame->rdi, 0};
    /* A step over `int` would trap one instruction late. */
    if (thread->stepping)
        finish_step(thread, &frame->hardware);
    if (frame->vector == VECTOR_SECTION_BEGIN)
        prof_trap_begin(&thread->trap, &marker);
    else
        prof_trap_end(&thread->trap, &marker);
    if (thread->will_pause && !thread->pause_breakpoint)
        pause_in_trap(thread, PROF_TRAP_INT);
    leave_trap(thread, frame, PROF_TRAP_INT);
}

void traps_init(void)
{
    interrupt_set_entry(VECTOR_BREAKPOINT, breakpoint_entry);
    interrupt_handlers[VECTOR_BREAKPOINT] = on_breakpoint;
    interrupt_set_entry(VECTOR_DEBUG, step_entry);
    interrupt_handlers[VECTOR_DEBUG] = on_step;
    interrupt_handlers[VECTOR_SECTION_BEGIN] = on_marker;
    interrupt_handlers[VECTOR_SECTION_END] = on_marker;
}
