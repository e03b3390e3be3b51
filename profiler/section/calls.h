/* Beginning and ending calls. Interrupts are off, and the CPU's own clock stands at `moment`.
 *
 * The fast path serves the usual call at a constant cost, and changes nothing if it declines.
 * The general path serves every call. */
#ifndef PROF_SECTION_CALLS_H
#define PROF_SECTION_CALLS_H

#include "profiler/section/moment.h"

PROF_INLINE void prof_push_call(struct prof_call_stack *stack, uint64_t section,
                                struct prof_moment moment)
{
    struct prof_call *call = ++stack->top;
    call->tag = section;
    call->start = moment.own;
    call->began_at = moment.real;
    call->children = 0;
    stack->is_open[section] = true;
}

PROF_INLINE void prof_record_span(struct prof_section_cpu *cpu, uint64_t section, uint64_t began_at,
                                  uint64_t ended_at)
{
    struct prof_span *span = cpu->next_span;
    span->began_at = began_at;
    span->ended_at = ended_at;
    span->task_and_section = cpu->span_task | section;
    cpu->next_span = span->next;
}

PROF_INLINE bool prof_begin_fast(struct prof_section_cpu *cpu, const struct prof_marker *site,
                                 struct prof_moment moment)
{
    uint64_t section = site->key - cpu->epoch;
    struct prof_call_stack *stack = cpu->fast_stack;
    if (PROF_UNLIKELY(section >= cpu->fast_keys || stack->top == stack->last ||
                      stack->is_open[section]))
        return false;
    prof_push_call(stack, section, moment);
    return true;
}

PROF_INLINE bool prof_time_is_usual(const struct prof_figures *figures, uint64_t time)
{
    return time - figures->usual_least < figures->usual_range;
}

PROF_INLINE bool prof_end_fast(struct prof_section_cpu *cpu, const struct prof_marker *site,
                               struct prof_moment *moment)
{
    uint64_t section = site->key - cpu->epoch;
    struct prof_call *call = cpu->fast_stack->top;
    uint64_t time = moment->own - call->start;
    /* Working `own` and the stack out again, in place of keeping them, spares two registers. */
    __asm__("" : "+r"(time), "+m"(cpu->fast_stack));
    if (PROF_UNLIKELY(call->tag != section || !prof_time_is_usual(&cpu->figures[section], time))) {
        moment->own = time + *(volatile uint64_t *)&call->start;
        return false;
    }

    struct prof_figures *figures = &cpu->figures[section];
    struct prof_call_stack *stack = cpu->fast_stack;
    stack->top = call - 1;
    stack->is_open[section] = false;
    prof_record_span(cpu, section, call->began_at, moment->real);
    call[-1].children += time;
    figures->calls++;
    figures->total[call[-1].section != figures->parent] += time;
    figures->self += (int64_t)(time - call->children);
    return true;
}

/* Returns the section if the task should now pause, else PROF_NO_SECTION. */
uint32_t prof_begin_general(struct prof_section_cpu *cpu, struct prof_marker *site,
                            struct prof_moment moment);
void prof_end_general(struct prof_section_cpu *cpu, struct prof_marker *site,
                      struct prof_moment moment);

/* The same by index, for calls that the library itself makes: they leave the task unmarked. */
void prof_begin_section(struct prof_section_cpu *cpu, uint32_t section, struct prof_moment moment);
void prof_end_section(struct prof_section_cpu *cpu, uint32_t section, struct prof_moment moment);

/* Ends the innermost call of `cpu->stack`. */
void prof_pop_call(struct prof_section_cpu *cpu, struct prof_moment moment);

void prof_make_call_general(struct prof_call *call);

/* The CPU's figures of a section, cleared if they are out of date. */
struct prof_figures *prof_figures_of(struct prof_section_cpu *cpu, uint32_t section);

#endif
