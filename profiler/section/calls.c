/* The slow path: first calls, recursion, exclusion, new extremes, and all that can go wrong. */
#include "profiler/section/calls.h"

#include "profiler/section/stacks.h"
#include "profiler/section/table.h"

/* Opens the fast path again after a change of settings. */
static void catch_up_with_epoch(struct prof_section_cpu *cpu)
{
    uint64_t epoch = prof_sections.epoch;
    if (cpu->epoch == epoch)
        return;
    cpu->epoch = epoch;
    cpu->fast_stack = &prof_no_call_stack;
    for (uint32_t section = 0; section < prof_sections.count; section++)
        cpu->stats[section].fast_range = 0;
    if (prof_sections.slow_reasons)
        return;
    cpu->fast_epoch = epoch;
    if (prof_sections.epoch != epoch) /* another change, whose PROF_NO_EPOCH may be overwritten */
        cpu->fast_epoch = PROF_NO_EPOCH;
}

struct prof_section_stats *prof_stats_of(struct prof_section_cpu *cpu, uint32_t section)
{
    struct prof_section_stats *stats = &cpu->stats[section];
    uint32_t version = prof_sections.sections[section].version;
    if (stats->version != version) {
        __builtin_memset(stats, 0, offsetof(struct prof_section_stats, version));
        stats->shortest = UINT64_MAX;
        stats->parent = PROF_PARENT_UNKNOWN;
        stats->version = version;
    }
    return stats;
}

void prof_make_call_slow(struct prof_call *call)
{
    if (call->flags & PROF_CALL_SLOW)
        return;
    call->flags |= PROF_CALL_SLOW;
    call->off_cpu = call->excluded = call->excluded_off_cpu = call->before_reset = 0;
}

void prof_begin_section(struct prof_section_cpu *cpu, uint32_t section, struct prof_timestamp now)
{
    struct prof_call_stack *stack = prof_take_call_stack(cpu, now);
    if (!stack) {
        prof_section_problem(PROF_PROBLEM_TOO_MANY_TASKS, prof_section_name(section), "");
        return;
    }
    if (stack->top == stack->last) {
        prof_section_problem(PROF_PROBLEM_TOO_DEEP, prof_section_name(section), "");
        prof_make_call_slow(stack->top);
        stack->refused[section]++;
        stack->refused_count++;
        return;
    }
    bool is_recursive = stack->is_open[section];
    PROF_IF_COUNTING(prof_counters_flush(cpu, now.clock));
    prof_push_call(stack, section, now);
    PROF_IF_COUNTING(prof_counters_begin_call(cpu));
    if (is_recursive) {
        prof_make_call_slow(stack->top);
        stack->top->flags |= PROF_CALL_RECURSIVE;
    }
}

/* The parent is where the first call ran, unless that would make the tree of sections a cycle. */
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

static void count_outermost_call(struct prof_section_stats *stats, const struct prof_call *call,
                                 uint64_t time)
{
    uint64_t expected = prof_sections.sections[call->section].expected;
    if (stats->parent == PROF_PARENT_UNKNOWN)
        stats->parent = choose_parent(call->section, call[-1].section);
    time = prof_sub_saturating(time, call->excluded);
    prof_add_unlocked(&stats->total[call[-1].section != stats->parent], time);
    prof_add_unlocked(&stats->off_cpu, prof_sub_saturating(call->off_cpu, call->excluded_off_cpu));
    prof_add_unlocked(&stats->overruns, expected && time > expected);
    PROF_STORE(stats->shortest, prof_min(stats->shortest, time));
    PROF_STORE(stats->longest, prof_max(stats->longest, time));

    uint64_t fast_max = expected ? prof_min(stats->longest, expected) : stats->longest;
    stats->fast_min = stats->shortest;
    stats->fast_range = prof_sub_saturating(fast_max + 1, stats->shortest);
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
            prof_make_call_slow(outer);
            outer->excluded += time;
            outer->excluded_off_cpu += call->off_cpu;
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

void prof_pop_call(struct prof_section_cpu *cpu, struct prof_timestamp now)
{
    PROF_IF_COUNTING(prof_counters_end_call(cpu, now.clock));
    struct prof_call_stack *stack = cpu->stack;
    prof_catch_up_with_reset(stack);
    struct prof_call *call = stack->top--;
    struct prof_section_stats *stats = prof_stats_of(cpu, call->section);
    uint64_t time = prof_time_between(call->start, now.clock);

    prof_make_call_slow(call);
    forget_refused_begins(stack);
    prof_add_other(cpu, call->before_reset);
    stack->top->children += time;
    prof_add_unlocked(&stats->calls, 1);
    prof_add_unlocked(&stats->self, prof_sub_saturating(time, call->children));
    if (call->flags & PROF_CALL_RECURSIVE) {
        prof_add_unlocked(&stats->recursive_calls, 1);
    } else {
        count_outermost_call(stats, call, time);
        PROF_STORE(stack->is_open[call->section], false);
    }
    if (prof_section_is_excluded(call->section, PROF_NO_SECTION))
        apply_exclusions(stack, call, time);
    if (!(prof_sections.slow_reasons & PROF_SLOW_FOR_EXPORT))
        prof_record_span(cpu, call->section, call->began_at, now.tsc);
    prof_flush_other(cpu, now);
}

void prof_end_section(struct prof_section_cpu *cpu, uint32_t section, struct prof_timestamp now)
{
    struct prof_call_stack *stack = prof_take_call_stack(cpu, now);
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
        prof_section_problem(PROF_PROBLEM_NO_BEGIN, prof_section_name(section), "");
        return;
    }
    while (stack->top != call) {
        prof_section_problem(PROF_PROBLEM_CROSSED, prof_section_name(stack->top->section),
                             prof_section_name(section));
        prof_pop_call(cpu, now);
    }
    prof_pop_call(cpu, now);
}

/* The marker's section, or PROF_NO_SECTION if the table is full. */
static uint32_t prepare_slow_marker(struct prof_section_cpu *cpu, struct prof_marker *marker,
                                    struct prof_timestamp now)
{
    catch_up_with_epoch(cpu);
    uint32_t index = prof_section_of_marker(marker);
    if (index != PROF_NO_SECTION)
        prof_mark_task(cpu, now);
    return index;
}

void prof_begin_slow(struct prof_section_cpu *cpu, struct prof_marker *marker,
                     struct prof_timestamp now, uint64_t return_address)
{
    if (cpu->calibrating)
        return;
    uint32_t index = prepare_slow_marker(cpu, marker, now);
    if (index == PROF_NO_SECTION) {
        prof_section_problem(PROF_PROBLEM_TOO_MANY, marker->name, "");
        return;
    }
    const struct prof_section *section = &prof_sections.sections[index];
    if (section->closes_frames && !(cpu->stack && cpu->stack->is_open[index]))
        prof_close_frame(cpu, now, PROF_FRAME_BY_SECTION);
    prof_begin_section(cpu, index, now);
    if (section->breaks && cpu->interrupt_depth)
        prof_section_problem(PROF_PROBLEM_NOT_PAUSED, section->name, "");
    else if (section->breaks)
        prof_port.sections->pause(index, return_address);
}

void prof_end_slow(struct prof_section_cpu *cpu, struct prof_marker *marker,
                   struct prof_timestamp now)
{
    uint32_t index = cpu->calibrating ? PROF_NO_SECTION : prepare_slow_marker(cpu, marker, now);
    if (index != PROF_NO_SECTION) /* else its begin has been reported */
        prof_end_section(cpu, index, now);
}
