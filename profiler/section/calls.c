/* The general path: first calls, recursion, exclusion, new extremes, and all that can go wrong. */
#include "profiler/section/calls.h"

#include "profiler/core/numbers.h"
#include "profiler/section/frames.h"
#include "profiler/section/stacks.h"
#include "profiler/section/table.h"

static const char *name_of_section(uint32_t section)
{
    return prof_sections.sections[section].name;
}

/* Opens the fast path again after a change of settings. */
static void catch_up_with_epoch(struct prof_section_cpu *cpu)
{
    uint64_t epoch = __atomic_load_n(&prof_sections.epoch, __ATOMIC_ACQUIRE);
    if (cpu->epoch == epoch)
        return;
    cpu->epoch = epoch;
    cpu->fast_stack = &prof_no_call_stack;
    for (uint32_t section = 0; section < prof_sections.count; section++)
        cpu->figures[section].usual_range = 0;
    if (prof_sections.general_reasons)
        return;
    __atomic_store_n(&cpu->fast_keys, prof_sections.limits.sections, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&prof_sections.epoch, __ATOMIC_SEQ_CST) != epoch)
        cpu->fast_keys = 0;
}

struct prof_figures *prof_figures_of(struct prof_section_cpu *cpu, uint32_t section)
{
    struct prof_figures *figures = &cpu->figures[section];
    uint32_t incarnation = prof_sections.sections[section].incarnation;
    if (figures->incarnation != incarnation) {
        *figures = (struct prof_figures){.shortest = UINT64_MAX, .parent = PROF_PARENT_UNKNOWN};
        __atomic_store_n(&figures->incarnation, incarnation, __ATOMIC_RELEASE);
    }
    return figures;
}

void prof_make_call_general(struct prof_call *call)
{
    if (call->flags & PROF_CALL_GENERAL)
        return;
    call->flags |= PROF_CALL_GENERAL;
    call->away = call->excluded = call->excluded_away = call->forgotten = 0;
}

void prof_begin_section(struct prof_section_cpu *cpu, uint32_t section, struct prof_moment moment)
{
    struct prof_call_stack *stack = prof_take_call_stack(cpu, moment);
    if (!stack) {
        prof_section_problem(PROF_PROBLEM_TOO_MANY_TASKS, name_of_section(section), "");
        return;
    }
    if (stack->top == stack->last) {
        prof_section_problem(PROF_PROBLEM_TOO_DEEP, name_of_section(section), "");
        prof_make_call_general(stack->top);
        stack->refused[section]++;
        stack->refused_count++;
        return;
    }
    bool is_recursive = stack->is_open[section];
    PROF_IF_COUNTING(prof_counters_settle(cpu, moment.own));
    prof_push_call(stack, section, moment);
    PROF_IF_COUNTING(prof_counters_begin_call(cpu));
    if (is_recursive) {
        prof_make_call_general(stack->top);
        stack->top->flags |= PROF_CALL_RECURSIVE;
    }
}

/* The parent is where the first call ran, unless that would make the tree of sections a ring. */
static uint16_t choose_parent(uint32_t index, uint16_t caller)
{
    struct prof_section *sections = prof_sections.sections;
    uint64_t flags = prof_sections_lock();
    if (sections[index].parent == PROF_PARENT_UNKNOWN) {
        uint32_t above = caller;
        while (above < PROF_PARENT_UNKNOWN && above != index)
            above = sections[above].parent;
        bool stands_alone = above == index || index == prof_sections.interrupt_section;
        sections[index].parent = stands_alone ? PROF_NO_SECTION : caller;
    }
    uint16_t parent = sections[index].parent;
    prof_sections_unlock(flags);
    return parent;
}

static void count_outermost_call(struct prof_figures *figures, const struct prof_call *call,
                                 uint64_t time)
{
    uint64_t expected = prof_sections.sections[call->section].expected;
    if (figures->parent == PROF_PARENT_UNKNOWN)
        figures->parent = choose_parent(call->section, call[-1].section);
    time = prof_excess(time, call->excluded);
    figures->total[call[-1].section != figures->parent] += time;
    figures->away += prof_excess(call->away, call->excluded_away);
    figures->overruns += expected && time > expected;
    figures->shortest = prof_min(figures->shortest, time);
    figures->longest = prof_max(figures->longest, time);

    uint64_t usual_most = expected ? prof_min(figures->longest, expected) : figures->longest;
    figures->usual_least = figures->shortest;
    figures->usual_range = prof_excess(usual_most + 1, figures->shortest);
}

/* Takes the call out of each open one that excludes it, unless a call between will be. */
static void apply_exclusions(struct prof_call_stack *stack, const struct prof_call *call,
                             uint64_t time)
{
    for (struct prof_call *outer = stack->root + 1; outer < call; outer++) {
        if (!prof_section_is_excluded(call->section, outer->section))
            continue;
        const struct prof_call *between = outer + 1;
        while (between < call && !prof_section_is_excluded(between->section, outer->section))
            between++;
        if (between == call) {
            prof_make_call_general(outer);
            outer->excluded += time;
            outer->excluded_away += call->away;
        }
    }
}

static void forget_refused_begins(struct prof_call_stack *stack)
{
    for (uint32_t section = 0; stack->refused_count && section < prof_sections.count; section++) {
        stack->refused_count -= stack->refused[section];
        stack->refused[section] = 0;
    }
}

void prof_pop_call(struct prof_section_cpu *cpu, struct prof_moment moment)
{
    PROF_IF_COUNTING(prof_counters_end_call(cpu, moment.own));
    struct prof_call_stack *stack = cpu->stack;
    prof_catch_up_with_reset(stack);
    struct prof_call *call = stack->top--;
    struct prof_figures *figures = prof_figures_of(cpu, call->section);
    uint64_t time = prof_own_time(call->start, moment.own);

    prof_make_call_general(call);
    forget_refused_begins(stack);
    prof_add_other(cpu, call->forgotten);
    stack->top->children += time;
    figures->calls++;
    figures->self += (int64_t)prof_excess(time, call->children);
    if (call->flags & PROF_CALL_RECURSIVE) {
        figures->recursive_calls++;
    } else {
        count_outermost_call(figures, call, time);
        stack->is_open[call->section] = false;
    }
    if (prof_section_is_excluded(call->section, PROF_NO_SECTION))
        apply_exclusions(stack, call, time);
    if (!(prof_sections.general_reasons & PROF_GENERAL_FOR_EXPORT))
        prof_record_span(cpu, call->section, call->began_at, moment.real);
    prof_settle_other(cpu, moment);
}

void prof_end_section(struct prof_section_cpu *cpu, uint32_t section, struct prof_moment moment)
{
    struct prof_call_stack *stack = prof_take_call_stack(cpu, moment);
    if (!stack)
        return; /* its begin has been reported */
    if (stack->refused[section]) {
        stack->refused[section]--;
        stack->refused_count--;
        return;
    }
    const struct prof_call *call = stack->top;
    while (call > stack->root + stack->floor && call->section != section)
        call--;
    if (call == stack->root + stack->floor) {
        prof_section_problem(PROF_PROBLEM_NO_BEGIN, name_of_section(section), "");
        return;
    }
    while (stack->top != call) {
        prof_section_problem(PROF_PROBLEM_CROSSED, name_of_section(stack->top->section),
                             name_of_section(section));
        prof_pop_call(cpu, moment);
    }
    prof_pop_call(cpu, moment);
}

uint32_t prof_begin_general(struct prof_section_cpu *cpu, struct prof_marker *site,
                            struct prof_moment moment)
{
    catch_up_with_epoch(cpu);
    uint32_t index = prof_section_of_site(site);
    if (index == PROF_NO_SECTION) {
        prof_section_problem(PROF_PROBLEM_TOO_MANY, site->name, "");
        return PROF_NO_SECTION;
    }
    const struct prof_section *section = &prof_sections.sections[index];
    prof_mark_task(cpu, moment);
    if (section->closes_frames && !(cpu->stack && cpu->stack->is_open[index]))
        prof_close_frame(cpu, moment, PROF_FRAME_BY_SECTION);
    prof_begin_section(cpu, index, moment);
    if (section->breaks && cpu->interrupt_depth)
        prof_section_problem(PROF_PROBLEM_NOT_PAUSED, section->name, "");
    return section->breaks && !cpu->interrupt_depth ? index : PROF_NO_SECTION;
}

void prof_end_general(struct prof_section_cpu *cpu, struct prof_marker *site,
                      struct prof_moment moment)
{
    catch_up_with_epoch(cpu);
    uint32_t index = prof_section_of_site(site);
    if (index == PROF_NO_SECTION)
        return; /* its begin has been reported */
    prof_mark_task(cpu, moment);
    prof_end_section(cpu, index, moment);
}
