#include "kernel/probe/calls.h"

#include "kernel/probe/probe.h"
#include "profiler/section/table.h"

#define RETURN_ADDRESS_SIZE 8

void hit_begin_generally(const struct hit *hit, struct prof_marker *marker)
{
    uint32_t section = prof_begin_general(hit->cpu, marker, hit->moment);
    if (section != PROF_NO_SECTION) {
        hit->thread->pause_section = section;
        hit->thread->will_pause = true;
    }
}

PROF_INLINE void begin_section(const struct hit *hit, struct probe *probe)
{
    if (!prof_begin_fast(hit->cpu, &probe->marker, hit->moment))
        hit_begin_generally(hit, &probe->marker);
}

PROF_INLINE void end_section(const struct hit *hit, struct probe *probe)
{
    struct prof_moment moment = hit->moment;
    if (!prof_end_fast(hit->cpu, &probe->marker, &moment))
        prof_end_general(hit->cpu, &probe->marker, moment);
}

void probe_mind_sharing(struct probe *probe, const struct site *site)
{
    if (!site->is_shared || (cpu_count == 1 && !site->minds_flags))
        return;
    uint32_t section = prof_section_of_site(&probe->marker);
    if (section != PROF_NO_SECTION)
        prof_sections.sections[section].may_lose_hits = true;
}

void calls_mind_step(const struct site *site)
{
    for (const struct probe_thread *at = probe_threads; at < probe_threads + MAX_THREADS; at++)
        for (const struct probed_call *call = at->top; call != at->calls; call--)
            if (call->return_site == site && at != probe_thread())
                probe_mind_sharing(call->probe, site);
}

/* Ends the calls whose return address lay below `rsp`, and so can never be returned to. */
static void end_dead_calls(const struct hit *hit, uint64_t rsp)
{
    struct probe_thread *thread = hit->thread;
    while (thread->top != thread->floor && thread->top->rsp < rsp) {
        struct probe *probe = thread->top->probe;
        prof_section_problem(PROF_PROBLEM_JUMPED_OUT, probe->name, "");
        prof_end_general(hit->cpu, &probe->marker, hit->moment);
        call_pop(thread);
    }
}

static struct open_range *innermost_range(struct probe_thread *thread, const struct probe *probe)
{
    for (uint32_t i = thread->range_count; i > thread->range_floor; i--)
        if (thread->ranges[i - 1].probe == probe)
            return &thread->ranges[i - 1];
    return NULL;
}

static void close_range(const struct hit *hit, struct open_range *range)
{
    struct probe_thread *thread = hit->thread;
    struct probe *probe = range->probe;
    if (range->is_timed)
        prof_end_general(hit->cpu, &probe->marker, hit->moment);
    for (thread->range_count--; range < thread->ranges + thread->range_count; range++)
        range[0] = range[1];
    probe_release(probe);
}

/* The newest first, so that ranges which end together stay nested. */
static PROF_NOINLINE void end_ranges(const struct hit *hit, uint64_t probe_set)
{
    struct probe_thread *thread = hit->thread;
    for (uint32_t i = thread->range_count; i > thread->range_floor; i--) {
        uint64_t bit = (uint64_t)1 << (thread->ranges[i - 1].probe - probes);
        if (probe_set & bit)
            close_range(hit, &thread->ranges[i - 1]);
        probe_set &= ~bit;
    }
    for (; probe_set; probe_set &= probe_set - 1) {
        const struct probe *probe = &probes[__builtin_ctzll(probe_set)];
        if (!probe->is_removed && probe->place.begin != probe->place.end)
            prof_section_problem(PROF_PROBLEM_NO_BEGIN, probe->name, "");
    }
}

static PROF_NOINLINE void begin_range(const struct hit *hit, struct probe *probe)
{
    struct probe_thread *thread = hit->thread;
    uint64_t rsp = hit->frame->hardware.rsp;
    /* Only a deeper call may begin it a second time. */
    for (struct open_range *open; (open = innermost_range(thread, probe)) && open->rsp <= rsp;) {
        if (open->is_timed)
            prof_section_problem(PROF_PROBLEM_BEGAN_AGAIN, probe->name, "");
        close_range(hit, open);
    }
    if (thread->range_count == MAX_OPEN_RANGES) {
        prof_section_problem(PROF_PROBLEM_NOT_TIMED, probe->name, "the limit is 32 open ranges");
        return;
    }
    bool is_timed = condition_holds(&probe->condition, hit->frame);
    thread->ranges[thread->range_count++] = (struct open_range){probe, rsp, is_timed};
    probe->users++;
    if (is_timed)
        hit_begin_generally(hit, &probe->marker);
}

/* A jump to the entry, with the frame of a call that is still open. Returns true if that is one of
 * this probe's: then the function loops, or else a chain of tail calls has come back to it. */
static PROF_NOINLINE bool continues_open_call(const struct hit *hit, struct probe *probe,
                                              uint64_t return_address)
{
    const struct probe_thread *thread = hit->thread;
    uint64_t rsp = hit->frame->hardware.rsp;
    end_dead_calls(hit, rsp);
    if (thread->top != thread->floor && thread->top->rsp == rsp &&
        thread->top->return_site->address != return_address)
        end_dead_calls(hit, rsp + 1);

    bool through_others = false;
    for (const struct probed_call *call = thread->top; call != thread->floor && call->rsp == rsp;
         call--) {
        if (call->probe != probe) {
            through_others |= call->probe->place.begin != probe->place.begin;
            continue;
        }
        if (through_others) {
            hit_begin_generally(hit, &probe->marker);
            prof_end_general(hit->cpu, &probe->marker, hit->moment);
        }
        return true;
    }
    return false;
}

static PROF_NOINLINE struct site *prepare_return(const struct hit *hit, struct probe *probe,
                                                 uint64_t address)
{
    if (hit->thread->top == &hit->thread->calls[MAX_PROBED_CALLS]) {
        prof_section_problem(PROF_PROBLEM_TOO_DEEP, probe->name, "");
        return NULL;
    }
    struct site *site = site_make(hit->thread->run, address);
    if (!site)
        prof_section_problem(PROF_PROBLEM_NOT_TIMED, probe->name, "its caller cannot be patched");
    else if (site->steppers)
        probe_mind_sharing(probe, site);
    return site;
}

PROF_INLINE void begin_call(const struct hit *hit, struct probe *probe)
{
    struct probe_thread *thread = hit->thread;
    uint64_t rsp = hit->frame->hardware.rsp;
    uint64_t return_address = *(const uint64_t *)rsp;
    if (PROF_UNLIKELY(probe->condition.test) && !condition_holds(&probe->condition, hit->frame))
        return;
    if (thread->top != thread->floor && thread->top->rsp <= rsp &&
        continues_open_call(hit, probe, return_address))
        return;
    struct site *site = site_at(return_address);
    if (PROF_UNLIKELY(!site || site->is_shared ||
                      thread->top == &thread->calls[MAX_PROBED_CALLS]) &&
        !(site = prepare_return(hit, probe, return_address)))
        return;
    call_push(thread, probe, site, rsp);
    begin_section(hit, probe);
}

void calls_begin_at(const struct hit *hit, uint64_t probe_set)
{
    for (; probe_set; probe_set &= probe_set - 1) {
        struct probe *probe = &probes[__builtin_ctzll(probe_set)];
        if (PROF_UNLIKELY(probe->place.is_range))
            begin_range(hit, probe);
        else
            begin_call(hit, probe);
    }
}

void calls_end_at(const struct hit *hit, struct site *site)
{
    struct probe_thread *thread = hit->thread;
    uint64_t rsp = hit->frame->hardware.rsp - RETURN_ADDRESS_SIZE;
    while (thread->top != thread->floor && thread->top->rsp <= rsp) {
        if (PROF_UNLIKELY(thread->top->rsp != rsp)) {
            end_dead_calls(hit, rsp);
        } else if (PROF_UNLIKELY(thread->top->return_site != site)) {
            end_dead_calls(hit, rsp + 1);
        } else {
            end_section(hit, thread->top->probe);
            call_pop(thread);
        }
    }
    if (PROF_UNLIKELY(site->ends))
        end_ranges(hit, site->ends);
}

void calls_abandon(struct probe_thread *thread)
{
    while (thread->top != thread->floor)
        call_pop(thread);
    while (thread->range_count > thread->range_floor)
        probe_release(thread->ranges[--thread->range_count].probe);
}

void probe_note_longjmp(uint64_t rsp)
{
    uint64_t flags = prof_interrupts_off();
    struct hit hit = {.thread = probe_thread(), .cpu = prof_section_cpu()};
    hit.moment = prof_moment_to_end(hit.cpu);
    probe_lock();
    end_dead_calls(&hit, rsp + 1);
    probe_unlock();
    prof_add_own_cost(hit.cpu, prof_moment_to_begin(hit.cpu).own - hit.moment.own);
    prof_interrupts_restore(flags);
}
