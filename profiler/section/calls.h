/* Beginning and ending calls. Interrupts are off, and `now` is the time of the marker.
 *
 * The fast path serves the usual call at a constant cost, and changes nothing if it misses.
 * The slow path serves every call. */
#ifndef PROF_SECTION_CALLS_H
#define PROF_SECTION_CALLS_H

#include "profiler/section/clock.h"

PROF_INLINE void prof_push_call(struct prof_call_stack *stack, uint64_t section,
                                struct prof_timestamp now)
{
    struct prof_call *call = ++stack->top;
    call->tag = section;
    call->start = now.clock;
    call->began_at = now.tsc;
    call->children = 0;
    PROF_STORE(stack->is_open[section], true);
}

PROF_INLINE void prof_record_span(struct prof_section_cpu *cpu, uint64_t section, uint64_t began_at,
                                  uint64_t ended_at)
{
    struct prof_span *span = cpu->next_span;
    span->began_at = began_at;
    span->ended_at = ended_at;
    span->task_and_section = cpu->span_task | section;
    PROF_STORE(cpu->next_span, span->next);
}

PROF_INLINE bool prof_begin_fast(struct prof_section_cpu *cpu, const struct prof_marker *marker,
                                 struct prof_timestamp now)
{
    uint64_t section = PROF_LOAD(marker->key) - cpu->fast_epoch;
    struct prof_call_stack *stack = cpu->fast_stack;
    if (PROF_UNLIKELY(section >= PROF_KEY_SLOW || stack->top == stack->last ||
                      stack->is_open[section]))
        return false;
    prof_push_call(stack, section, now);
    return true;
}

PROF_INLINE bool prof_end_fast(struct prof_section_cpu *cpu, const struct prof_marker *marker,
                               struct prof_timestamp now)
{
    uint64_t section = PROF_LOAD(marker->key) - cpu->fast_epoch;
    struct prof_call_stack *stack = cpu->fast_stack;
    struct prof_call *call = stack->top;
    if (PROF_UNLIKELY(call->tag != section))
        return false;
    struct prof_section_stats *stats = &cpu->stats[section];
    uint64_t time = now.clock - call->start;
    if (PROF_UNLIKELY(time - stats->fast_min >= stats->fast_range))
        return false;

    stack->top = call - 1;
    PROF_STORE(stack->is_open[section], false);
    prof_record_span(cpu, section, call->began_at, now.tsc);
    call[-1].children += time;
    prof_add_unlocked(&stats->calls, 1);
    prof_add_unlocked(&stats->total[call[-1].section != stats->parent], time);
    prof_add_unlocked(&stats->self, time - call->children);
    return true;
}

/* `return_address` is for the port's `pause`, at a break. */
void prof_begin_slow(struct prof_section_cpu *cpu, struct prof_marker *marker,
                     struct prof_timestamp now, uint64_t return_address);
void prof_end_slow(struct prof_section_cpu *cpu, struct prof_marker *marker,
                   struct prof_timestamp now);

/* The same by index, for calls that the library itself makes: they leave the task unmarked. */
void prof_begin_section(struct prof_section_cpu *cpu, uint32_t section, struct prof_timestamp now);
void prof_end_section(struct prof_section_cpu *cpu, uint32_t section, struct prof_timestamp now);

/* Ends the innermost call of `cpu->stack`. */
void prof_pop_call(struct prof_section_cpu *cpu, struct prof_timestamp now);

void prof_make_call_slow(struct prof_call *call);

/* The CPU's statistics of a section, cleared if they are out of date. */
struct prof_section_stats *prof_stats_of(struct prof_section_cpu *cpu, uint32_t section);

/* ---- Display frames: what each section took from one frame mark to the next ---- */

enum prof_frame_closer {
    PROF_FRAME_BY_MARK,   /* PROF_FRAME */
    PROF_FRAME_BY_SECTION /* the begin of a section named `frame` */
};

/* Ends the open frame, if there is one, and opens the next. A loop may use both closers, so the
 * section's first begin after a mark belongs to the frame that the mark opened. */
void prof_close_frame(struct prof_section_cpu *cpu, struct prof_timestamp now,
                      enum prof_frame_closer closer);

/* The running task has stood still for this long on the section clock, as at a break. */
void prof_leave_out_of_frame(const struct prof_section_cpu *cpu, uint64_t cycles);

#endif
