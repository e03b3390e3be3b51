/* A thread's probed calls and ranges. All need the lock, and the own clock standing still. */
#ifndef KERNEL_PROBE_CALLS_H
#define KERNEL_PROBE_CALLS_H

#include "kernel/probe/state.h"
#include "profiler/section/calls.h"

/* One trap. */
struct hit {
    struct probe_thread *thread;
    struct prof_section_cpu *cpu;
    struct prof_moment moment;
    struct interrupt_frame *frame;
};

/* Begins a section by the general path. A break there sets `will_pause`. */
void hit_begin_generally(const struct hit *hit, struct prof_marker *marker);

/* Ends the calls that return here, and the ranges that end here. */
void calls_end_at(const struct hit *hit, struct site *site);

void calls_begin_at(const struct hit *hit, uint64_t probe_set);

/* Forgets those of a run that has ended, whose sections the library has ended already. */
void calls_abandon(struct probe_thread *thread);

/* Marks the probe's section if a hit of this site can be lost. */
void probe_mind_sharing(struct probe *probe, const struct site *site);

/* The same for other threads' calls that will return to a site which is being stepped over. */
void calls_mind_step(const struct site *site);

PROF_INLINE void call_push(struct probe_thread *thread, struct probe *probe, struct site *site,
                           uint64_t rsp)
{
    *++thread->top = (struct probed_call){probe, site, rsp};
    probe->users++;
    site->waits++;
    if (!site->steppers)
        *site->byte = INT3;
}

PROF_INLINE void call_pop(struct probe_thread *thread)
{
    const struct probed_call *call = thread->top--;
    call->return_site->waits--;
    site_refresh(call->return_site);
    probe_release(call->probe);
}

#endif
