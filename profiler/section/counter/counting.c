/* Reads the counters, and charges their events to tasks and calls. A CPU's counters can be set up
 * only on that CPU, so each does so when it first comes here in a new generation. */
#include "profiler/record/recorder.h"
#include "profiler/section/clock.h"
#include "profiler/section/counter/counters.h"
#include "profiler/section/table.h"

_Atomic bool prof_counting;
struct prof_counter_state prof_counters;

static uint32_t number_of_cpu(const struct prof_section_cpu *cpu)
{
    return (uint32_t)(cpu - prof_section_cpus);
}

/* A number that every recorded tick changes. */
static uint64_t tick_signature(const struct prof_section_cpu *cpu)
{
    const struct prof_recorder *recorder = &prof_recorders[number_of_cpu(cpu)];
    return PROF_LOAD(recorder->tick_began_at);
}

/* True if the CPU was up to date. */
static bool join_generation(const struct prof_section_cpu *cpu, struct prof_counter_cpu *own)
{
    uint32_t generation = prof_counters.generation;
    if (own->generation == generation)
        return true;
    const struct prof_counter_source *source = prof_port.counters;
    uint32_t counted =
        source ? source->start(number_of_cpu(cpu), prof_preset_events[prof_counters.preset]) : 0;
    prof_counters.counted &= counted;
    own->is_reading = counted != 0;
    own->is_inside = true;
    own->generation = generation;
    return false;
}

static void add_events(uint64_t to[PROF_COUNTERS], const uint64_t events[PROF_COUNTERS])
{
    for (uint32_t i = 0; i < PROF_COUNTERS; i++)
        prof_add_unlocked(&to[i], events[i]);
}

static bool waits_in_excluded_call(const struct prof_call_stack *stack,
                                   const struct prof_call *outer)
{
    if (!prof_section_is_excluded(PROF_NO_SECTION, outer->section))
        return false;
    for (const struct prof_call *inner = outer + 1; inner <= stack->top; inner++)
        if (prof_section_is_excluded(inner->section, outer->section))
            return true;
    return false;
}

static void charge_events(struct prof_section_cpu *cpu, const uint64_t events[PROF_COUNTERS],
                          bool may_have_wrapped, bool has_ticks)
{
    struct prof_call_stack *stack = cpu->stack;
    struct prof_task_counts *task = prof_task_counts_on(cpu);
    if (task->is_paused || (stack && stack->suspended))
        return;
    add_events(task->events, events);
    task->wraps += may_have_wrapped;
    task->sampled_stretches += has_ticks;
    for (ptrdiff_t depth = stack ? stack->top - stack->root : 0; depth > 0; depth--) {
        if (waits_in_excluded_call(stack, stack->root + depth))
            continue;
        add_events(stack->counts[depth].events, events);
        stack->counts[depth].has_ticks |= has_ticks;
        if (may_have_wrapped)
            stack->counts[depth].generation = 0;
    }
}

static PROF_NOINLINE void end_interval(struct prof_section_cpu *cpu, uint64_t values[PROF_COUNTERS],
                                       uint64_t now, enum prof_cost entry_cost)
{
    struct prof_counter_cpu *own = prof_counter_cpu_of(cpu);
    for (uint32_t i = 0; i < PROF_COUNTERS; i++) {
        int64_t cost =
            prof_counters.exit_cost[own->exit_cost][i] + prof_counters.entry_cost[entry_cost][i];
        own->latest[i] = (values[i] - own->last[i]) & prof_counters.value_mask;
        values[i] = prof_sub_saturating(own->latest[i], cost > 0 ? (uint64_t)cost : 0);
    }
    /* This may be negative, after a cost was taken out late. Only a call's sum is clamped at 0. */
    if (prof_counters.cycles_are_clock)
        values[PROF_CYCLES_COUNTER] = now - own->last_clock;
    bool is_overdue = prof_sub_saturating(prof_cycles(), own->read_at) > prof_counters.safe_time;
    charge_events(cpu, values, own->is_reading && is_overdue,
                  own->is_reading && tick_signature(cpu) != own->last_ticks);
}

PROF_NOINLINE void prof_counters_enter(struct prof_section_cpu *cpu, uint64_t now,
                                       enum prof_cost entry_cost)
{
    struct prof_counter_cpu *own = prof_counter_cpu_of(cpu);
    uint64_t values[PROF_COUNTERS] = {0};
    if (own->is_reading)
        prof_port.counters->read(number_of_cpu(cpu), values);
    if (join_generation(cpu, own) && !own->is_inside)
        end_interval(cpu, values, now, entry_cost);
    own->is_inside = true;
}

PROF_NOINLINE void prof_counters_leave(struct prof_section_cpu *cpu, uint64_t now,
                                       enum prof_cost exit_cost)
{
    struct prof_counter_cpu *own = prof_counter_cpu_of(cpu);
    if (!own->is_inside)
        prof_counters_enter(cpu, now, PROF_COST_INTERRUPT);
    join_generation(cpu, own);
    own->is_inside = false;
    own->exit_cost = exit_cost;
    own->last_clock = now;
    own->last_ticks = tick_signature(cpu);
    own->read_at = prof_cycles();
    if (own->is_reading)
        prof_port.counters->read(number_of_cpu(cpu), own->last);
}

void prof_counters_flush(struct prof_section_cpu *cpu, uint64_t now)
{
    struct prof_counter_cpu *own = prof_counter_cpu_of(cpu);
    if (!own->is_inside || own->generation != prof_counters.generation)
        prof_counters_leave(cpu, now, PROF_COST_INTERRUPT);
}

void prof_counters_poll_wrap(struct prof_section_cpu *cpu, uint64_t now)
{
    if (prof_cycles() - prof_counter_cpu_of(cpu)->read_at > prof_counters.safe_time / 2)
        prof_counters_flush(cpu, now);
}

void prof_counters_pause(struct prof_section_cpu *cpu, uint64_t now, bool is_paused)
{
    prof_counters_flush(cpu, now);
    prof_task_counts_on(cpu)->is_paused = is_paused;
}

static struct prof_call_counts *innermost_counts(const struct prof_call_stack *stack)
{
    return &stack->counts[stack->top - stack->root];
}

void prof_counters_begin_call(struct prof_section_cpu *cpu)
{
    *innermost_counts(cpu->stack) =
        (struct prof_call_counts){.generation = prof_counter_cpu_of(cpu)->generation};
}

static struct prof_event_counts *counts_of_section(struct prof_section_cpu *cpu, uint32_t section)
{
    struct prof_counter_cpu *own = prof_counter_cpu_of(cpu);
    struct prof_section_counts *counts = &own->sections[section];
    uint32_t version = prof_sections.sections[section].version;
    if (counts->generation != own->generation || counts->version != version) {
        counts->counts = (struct prof_event_counts){0};
        counts->version = version;
        counts->generation = own->generation;
    }
    return &counts->counts;
}

void prof_counters_end_call(struct prof_section_cpu *cpu, uint64_t now)
{
    prof_counters_flush(cpu, now);
    const struct prof_call *call = cpu->stack->top;
    struct prof_call_counts *own = innermost_counts(cpu->stack);
    struct prof_event_counts *section = counts_of_section(cpu, call->section);
    if (!own->generation || own->generation != prof_counter_cpu_of(cpu)->generation) {
        prof_add_unlocked(&section->spoiled_calls, 1);
    } else if (call->flags & PROF_CALL_RECURSIVE) {
        prof_add_unlocked(&section->recursive_calls, 1);
    } else {
        prof_add_unlocked(&section->calls, 1);
        prof_add_unlocked(&section->sampled_calls, own->has_ticks);
        own->events[PROF_CYCLES_COUNTER] = prof_time_between(0, own->events[PROF_CYCLES_COUNTER]);
        add_events(section->events, own->events);
    }
    own->generation = 0;
}

void prof_counters_add_work(struct prof_section_cpu *cpu, uint32_t section, uint32_t unit,
                            uint64_t count)
{
    prof_add_unlocked(&counts_of_section(cpu, section)->work[unit], count);
}
