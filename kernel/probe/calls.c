/* The calls and ranges that each thread has open. */
#include "kernel/probe/probe.h"
#include "kernel/probe/state.h"

#define RETURN_ADDRESS_SIZE 8

PROF_INLINE void push_call(struct probe_thread *thread, struct probe *probe,
                           struct breakpoint *breakpoint, uint64_t rsp)
{
    *++thread->top = (struct probed_call){probe, breakpoint, rsp};
    probe->users++;
    breakpoint->waits++;
    if (!breakpoint->steppers)
        *breakpoint->byte = INT3;
}

PROF_INLINE void pop_call(struct probe_thread *thread)
{
    const struct probed_call *call = thread->top--;
    call->return_breakpoint->waits--;
    breakpoint_refresh(call->return_breakpoint);
    probe_release(call->probe);
}

void probe_warn_if_shared(struct probe *probe, const struct breakpoint *breakpoint)
{
    if (breakpoint->is_shared && (cpu_count > 1 || breakpoint->uses_interrupt_flag))
        prof_probe_report(&probe->marker, PROF_PROBE_MAY_LOSE_HITS, "");
}

void calls_warn_of_step(const struct breakpoint *breakpoint)
{
    for (const struct probe_thread *at = probe_threads; at < probe_threads + MAX_THREADS; at++)
        for (const struct probed_call *call = at->top; call != at->calls; call--)
            if (call->return_breakpoint == breakpoint && at != probe_thread())
                probe_warn_if_shared(call->probe, breakpoint);
}

/* Ends the calls whose return address lay below `rsp`, and so can never be returned to. */
static void end_dead_calls(struct probe_thread *thread, uint64_t rsp)
{
    while (thread->top != thread->floor && thread->top->rsp < rsp) {
        struct probe *probe = thread->top->probe;
        prof_probe_report(&probe->marker, PROF_PROBE_JUMPED_OUT, "");
        prof_trap_end(&thread->trap, &probe->marker);
        pop_call(thread);
    }
}

static struct open_range *innermost_range(struct probe_thread *thread, const struct probe *probe)
{
    for (uint32_t i = thread->range_count; i > thread->range_floor; i--)
        if (thread->ranges[i - 1].probe == probe)
            return &thread->ranges[i - 1];
    return NULL;
}

static void close_range(struct probe_thread *thread, struct open_range *range)
{
    struct probe *probe = range->probe;
    if (range->is_timed)
        prof_trap_end(&thread->trap, &probe->marker);
    for (thread->range_count--; range < thread->ranges + thread->range_count; range++)
        range[0] = range[1];
    probe_release(probe);
}

/* The newest first, so that ranges which end together stay nested. */
static PROF_NOINLINE void end_ranges(struct probe_thread *thread, uint64_t probe_set)
{
    for (uint32_t i = thread->range_count; i > thread->range_floor; i--) {
        uint64_t bit = (uint64_t)1 << (thread->ranges[i - 1].probe - probes);
        if (probe_set & bit)
            close_range(thread, &thread->ranges[i - 1]);
        probe_set &= ~bit;
    }
    for (; probe_set; probe_set &= probe_set - 1) {
        struct probe *probe = &probes[__builtin_ctzll(probe_set)];
        if (!probe->is_removed && probe->place.begin != probe->place.end)
            prof_probe_report(&probe->marker, PROF_PROBE_NO_BEGIN, "");
    }
}

static PROF_NOINLINE void begin_range(struct probe_thread *thread, struct probe *probe)
{
    uint64_t rsp = thread->frame->hardware.rsp;
    /* A range that is open may begin again only in a deeper call. */
    for (struct open_range *open; (open = innermost_range(thread, probe)) && open->rsp <= rsp;) {
        if (open->is_timed)
            prof_probe_report(&probe->marker, PROF_PROBE_BEGAN_AGAIN, "");
        close_range(thread, open);
    }
    if (thread->range_count == MAX_OPEN_RANGES) {
        prof_probe_report(&probe->marker, PROF_PROBE_NOT_TIMED, "the limit is 32 open ranges");
        return;
    }
    bool is_timed = condition_holds(&probe->condition, thread->frame);
    thread->ranges[thread->range_count++] = (struct open_range){probe, rsp, is_timed};
    probe->users++;
    if (is_timed)
        prof_trap_begin(&thread->trap, &probe->marker);
}

/* The entry was reached with no deeper stack than an open call's. Returns true if that call is this
 * probe's: then the function has jumped to its own start, or tail calls have led back to it. */
static PROF_NOINLINE bool continues_open_call(struct probe_thread *thread, struct probe *probe,
                                              uint64_t return_address)
{
    uint64_t rsp = thread->frame->hardware.rsp;
    end_dead_calls(thread, rsp);
    if (thread->top != thread->floor && thread->top->rsp == rsp &&
        thread->top->return_breakpoint->address != return_address)
        end_dead_calls(thread, rsp + 1);

    bool through_others = false;
    for (const struct probed_call *call = thread->top; call != thread->floor && call->rsp == rsp;
         call--) {
        if (call->probe != probe) {
            through_others |= call->probe->place.begin != probe->place.begin;
            continue;
        }
        if (through_others) {
            prof_trap_begin(&thread->trap, &probe->marker);
            prof_trap_end(&thread->trap, &probe->marker);
        }
        return true;
    }
    return false;
}

static PROF_NOINLINE struct breakpoint *prepare_return(struct probe_thread *thread,
                                                       struct probe *probe, uint64_t address)
{
    if (thread->top == &thread->calls[MAX_PROBED_CALLS]) {
        prof_probe_report(&probe->marker, PROF_PROBE_TOO_DEEP, "");
        return NULL;
    }
    struct breakpoint *breakpoint = breakpoint_make(thread->run, address);
    if (!breakpoint)
        prof_probe_report(&probe->marker, PROF_PROBE_NOT_TIMED, "its caller cannot be patched");
    else if (breakpoint->steppers)
        probe_warn_if_shared(probe, breakpoint);
    return breakpoint;
}

PROF_INLINE void begin_call(struct probe_thread *thread, struct probe *probe)
{
    uint64_t rsp = thread->frame->hardware.rsp;
    uint64_t return_address = *(const uint64_t *)rsp;
    if (PROF_UNLIKELY(probe->condition.test) && !condition_holds(&probe->condition, thread->frame))
        return;
    if (thread->top != thread->floor && thread->top->rsp <= rsp &&
        continues_open_call(thread, probe, return_address))
        return;
    struct breakpoint *breakpoint = breakpoint_at(return_address);
    if (PROF_UNLIKELY(!breakpoint || breakpoint->is_shared ||
                      thread->top == &thread->calls[MAX_PROBED_CALLS]) &&
        !(breakpoint = prepare_return(thread, probe, return_address)))
        return;
    push_call(thread, probe, breakpoint, rsp);
    prof_trap_begin(&thread->trap, &probe->marker);
}

void calls_begin(struct probe_thread *thread, struct probe *probe)
{
    if (PROF_UNLIKELY(probe->place.is_range))
        begin_range(thread, probe);
    else
        begin_call(thread, probe);
}

void calls_end_at(struct probe_thread *thread, struct breakpoint *breakpoint)
{
    uint64_t rsp = thread->frame->hardware.rsp - RETURN_ADDRESS_SIZE;
    while (thread->top != thread->floor && thread->top->rsp <= rsp) {
        if (PROF_UNLIKELY(thread->top->rsp != rsp)) {
            end_dead_calls(thread, rsp);
        } else if (PROF_UNLIKELY(thread->top->return_breakpoint != breakpoint)) {
            end_dead_calls(thread, rsp + 1);
        } else {
            prof_trap_end(&thread->trap, &thread->top->probe->marker);
            pop_call(thread);
        }
    }
    if (PROF_UNLIKELY(breakpoint->ends))
        end_ranges(thread, breakpoint->ends);
}

void calls_abandon(struct probe_thread *thread)
{
    while (thread->top != thread->floor)
        pop_call(thread);
    while (thread->range_count > thread->range_floor)
        probe_release(thread->ranges[--thread->range_count].probe);
}

void probe_note_longjmp(uint64_t rsp)
{
    uint64_t flags = interrupts_off();
    struct probe_thread *thread = probe_thread();
    prof_trap_enter(&thread->trap, this_cpu()->index, PROF_TRAP_NONE);
    probe_lock();
    end_dead_calls(thread, rsp + 1);
    probe_unlock();
    prof_trap_leave(&thread->trap, PROF_TRAP_NONE);
    interrupts_restore(flags);
}
