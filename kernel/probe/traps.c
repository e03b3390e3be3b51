/* The handlers of int3, of the step that follows it, and of int 0x7C and 0x7D. */
#include "kernel/probe/calls.h"
#include "kernel/probe/pause.h"
#include "kernel/probe/probe.h"

#define FLAG_TRAP 0x100U

extern const uint8_t step_entry[];

PROF_INLINE struct hit enter_trap(struct interrupt_frame *frame, enum prof_cost kind)
{
    const struct cpu *cpu = this_cpu();
    struct hit hit = {
        &probe_threads[cpu->current->slot], &prof_sections.cpus[cpu->index], {0, 0}, frame};
    hit.moment = prof_moment_to_end(hit.cpu);
    PROF_IF_COUNTING(prof_counters_enter(hit.cpu, hit.moment.own, kind));
    return hit;
}

PROF_INLINE void leave_trap(const struct hit *hit, enum prof_cost kind)
{
    this_cpu()->trap_left_to = hit->frame->hardware.rip;
    prof_resume_from(hit->cpu, hit->moment, kind);
}

/* Interrupts are kept off if they can be, so that no other task finds the site unpatched. */
PROF_INLINE void begin_step(const struct hit *hit, struct site *site)
{
    uint64_t *flags = &hit->frame->hardware.rflags;
    uint64_t turned_off = *flags & FLAG_INTERRUPTS;
    site->steppers++;
    *site->byte = site->original;
    if (PROF_LIKELY(site->steps_quickly && !prof_counting)) {
        this_cpu()->quick_step = site;
        this_cpu()->quick_step_flags = turned_off | FLAG_TRAP;
    } else {
        turned_off = site->minds_flags ? 0 : turned_off;
        hit->thread->stepping = site;
        hit->thread->flag_to_restore = turned_off;
        if (site->is_shared && site->waits)
            calls_mind_step(site);
    }
    *flags ^= turned_off | FLAG_TRAP;
}

void step_abandon(struct probe_thread *thread)
{
    if (!thread->stepping)
        return;
    thread->stepping->steppers--;
    site_refresh(thread->stepping);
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
    struct hit hit = enter_trap(frame, PROF_COST_STEP);
    const struct site *site = hit.thread->stepping;
    if (!site)
        interrupt_unexpected(frame);
    /* An instruction with `rep` traps after each round. */
    if (!site->may_repeat || frame->hardware.rip != site->address)
        finish_step(hit.thread, &frame->hardware);
    leave_trap(&hit, PROF_COST_STEP);
}

/* The program's own int3, which is a fault like any other. */
static PROF_NOINLINE _Noreturn void refuse_breakpoint(struct interrupt_frame *frame)
{
    probe_unlock();
    frame->hardware.rip++;
    interrupt_unexpected(frame);
}

static PROF_NOINLINE void pause_in_trap(struct hit *hit, enum prof_cost kind)
{
    prof_resume_from(hit->cpu, hit->moment, kind);
    pause_task(hit->thread, hit->frame);
    *hit = enter_trap(hit->frame, kind);
}

static PROF_NOINLINE void pause_at_site(struct hit *hit)
{
    pause_abandon(hit->thread);
    probe_unlock();
    pause_in_trap(hit, PROF_COST_BREAKPOINT);
    probe_lock();
}

/* entry.asm has moved rip back to the int3. */
static void on_breakpoint(struct interrupt_frame *frame)
{
    struct hit hit = enter_trap(frame, PROF_COST_BREAKPOINT);
    probe_lock();
    struct site *site = site_at(frame->hardware.rip);
    if (PROF_UNLIKELY(!site))
        refuse_breakpoint(frame);
    if (site->waits | site->ends)
        calls_end_at(&hit, site);
    if (site->begins)
        calls_begin_at(&hit, site->begins);
    if (PROF_UNLIKELY(hit.thread->will_pause) &&
        (!hit.thread->pause_site || hit.thread->pause_site == site))
        pause_at_site(&hit);
    if (site_is_wanted(site))
        begin_step(&hit, site);
    else
        *site->byte = site->original;
    probe_unlock();
    leave_trap(&hit, PROF_COST_BREAKPOINT);
}

static void on_marker(struct interrupt_frame *frame)
{
    struct hit hit = enter_trap(frame, PROF_COST_SOFTWARE_INTERRUPT);
    struct prof_marker marker = {(const char *)frame->rdi, 0};
    /* A step over `int` would trap one instruction late. */
    if (hit.thread->stepping)
        finish_step(hit.thread, &frame->hardware);
    if (!hit.cpu->rehearses && frame->vector == VECTOR_SECTION_BEGIN)
        hit_begin_generally(&hit, &marker);
    else if (!hit.cpu->rehearses)
        prof_end_general(hit.cpu, &marker, hit.moment);
    if (hit.thread->will_pause && !hit.thread->pause_site)
        pause_in_trap(&hit, PROF_COST_SOFTWARE_INTERRUPT);
    leave_trap(&hit, PROF_COST_SOFTWARE_INTERRUPT);
}

void traps_init(void)
{
    interrupt_set_entry(VECTOR_BREAKPOINT, breakpoint_entry);
    interrupt_set_handler(VECTOR_BREAKPOINT, on_breakpoint);
    interrupt_set_entry(VECTOR_DEBUG, step_entry);
    interrupt_set_handler(VECTOR_DEBUG, on_step);
    interrupt_set_handler(VECTOR_SECTION_BEGIN, on_marker);
    interrupt_set_handler(VECTOR_SECTION_END, on_marker);
}
