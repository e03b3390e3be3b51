/* Reads the counters, and hands their events to tasks and calls. A CPU's counters can be set up
 * only on that CPU, so each does so when it first comes here in a new generation. */
#include "profiler/core/numbers.h"
#include "profiler/counter/state.h"
#include "profiler/sample/recorder.h"
#include "profiler/section/moment.h"
#include "profiler/section/table.h"

bool prof_counting;
struct prof_counter_state prof_counters;

static uint32_t number_of_cpu(const struct prof_section_cpu *cpu)
{
    return (uint32_t)(cpu - prof_sections.cpus);
}

/* A number that every recorded tick changes. */
static uint64_t tick_mark_of(const struct prof_section_cpu *cpu)
{
    const struct prof_recorder *recorder = &prof_recorders[number_of_cpu(cpu)];
    return (uintptr_t)recorder->next_slot + recorder->seen_while_full;
}

/* True if the CPU was up to date. */
static bool join_generation(const struct prof_section_cpu *cpu, struct prof_counter_cpu *own)
{
    uint32_t generation = __atomic_load_n(&prof_counters.generation, __ATOMIC_ACQUIRE);
    if (own->generation == generation)
        return true;
    const struct prof_counter_source *source = prof_host.counters;
    uint32_t counted =
        source ? source->start(number_of_cpu(cpu), prof_preset_events[prof_counters.preset]) : 0;
    __atomic_and_fetch(&prof_counters.counted, counted, __ATOMIC_RELAXED);
    own->is_reading = counted != 0;
    own->is_inside = true;
    own->generation = generation;
    return false;
}

static void add_events(uint64_t to[PROF_COUNTERS], const uint64_t events[PROF_COUNTERS])
{
    for (uint32_t i = 0; i < PROF_COUNTERS; i++)
        to[i] += events[i];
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

static void hand_out(struct prof_section_cpu *cpu, const uint64_t events[PROF_COUNTERS],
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

static PROF_NOINLINE void close_stretch(struct prof_section_cpu *cpu,
                                        uint64_t values[PROF_COUNTERS], uint64_t now,
                                        enum prof_cost way_in)
{
    struct prof_counter_cpu *own = prof_counter_cpu_of(cpu);
    for (uint32_t i = 0; i < PROF_COUNTERS; i++) {
        int64_t cost = prof_counters.way_out[own->way_out][i] + prof_counters.way_in[way_in][i];
        own->latest[i] = (values[i] - own->last[i]) & prof_counters.value_mask;
        values[i] = prof_excess(own->latest[i], cost > 0 ? (uint64_t)cost : 0);
    }
    /* The own clock steps back when a cost is taken out late, so only the sum is kept above 0. */
    if (prof_counters.cycles_are_clock)
        values[PROF_CYCLES_COUNTER] = now - own->last_own_clock;
    bool is_overdue = prof_excess(prof_cycles(), own->read_at) > prof_counters.safe_time;
    hand_out(cpu, values, own->is_reading && is_overdue,
             own->is_reading && tick_mark_of(cpu) != own->last_ticks);
}

PROF_NOINLINE void prof_counters_enter(struct prof_section_cpu *cpu, uint64_t now,
                                       enum prof_cost way_in)
{
    struct prof_counter_cpu *own = prof_counter_cpu_of(cpu);
    uint64_t values[PROF_COUNTERS] = {0};
    if (own->is_reading)
        prof_host.counters->read(number_of_cpu(cpu), values);
    if (join_generation(cpu, own) && !own->is_inside)
        close_stretch(cpu, values, now, way_in);
    own->is_inside = true;
}

PROF_NOINLINE void prof_counters_leave(struct prof_section_cpu *cpu, uint64_t now,
                                       enum prof_cost way_out)
{
    struct prof_counter_cpu *own = prof_counter_cpu_of(cpu);
    if (!own->is_inside)
        prof_counters_enter(cpu, now, PROF_COST_INTERRUPT);
    join_generation(cpu, own);
    own->is_inside = false;
    own->way_out = way_out;
    own->last_own_clock = now;
    own->last_ticks = tick_mark_of(cpu);
    own->read_at = prof_cycles();
    if (own->is_reading)
        prof_host.counters->read(number_of_cpu(cpu), own->last);
}

void prof_counters_settle(struct prof_section_cpu *cpu, uint64_t now)
{
    struct prof_counter_cpu *own = prof_counter_cpu_of(cpu);
    if (!own->is_inside || own->generation != prof_counters.generation)
        prof_counters_leave(cpu, now, PROF_COST_INTERRUPT);
}

void prof_counters_mind_wrap(struct prof_section_cpu *cpu, uint64_t now)
{
    if (prof_cycles() - prof_counter_cpu_of(cpu)->read_at > prof_counters.safe_time / 2)
        prof_counters_settle(cpu, now);
}

void prof_counters_pause(struct prof_section_cpu *cpu, uint64_t now, bool is_paused)
{
    prof_counters_settle(cpu, now);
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

static struct prof_section_counts *counts_of_section(struct prof_section_cpu *cpu, uint32_t section)
{
    struct prof_counter_cpu *own = prof_counter_cpu_of(cpu);
    struct prof_section_counts *counts = &own->sections[section];
    uint32_t incarnation = prof_sections.sections[section].incarnation;
    if (counts->generation != own->generation || counts->incarnation != incarnation) {
        *counts = (struct prof_section_counts){.incarnation = incarnation};
        __atomic_store_n(&counts->generation, own->generation, __ATOMIC_RELEASE);
    }
    return counts;
}

void prof_counters_end_call(struct prof_section_cpu *cpu, uint64_t now)
{
    prof_counters_settle(cpu, now);
    const struct prof_call *call = cpu->stack->top;
    struct prof_call_counts *own = innermost_counts(cpu->stack);
    struct prof_section_counts *section = counts_of_section(cpu, call->section);
    if (!own->generation || own->generation != section->generation) {
        section->spoiled_calls++;
    } else if (call->flags & PROF_CALL_RECURSIVE) {
        section->recursive_calls++;
    } else {
        section->calls++;
        section->has_ticks |= own->has_ticks;
        own->events[PROF_CYCLES_COUNTER] = prof_own_time(0, own->events[PROF_CYCLES_COUNTER]);
        add_events(section->events, own->events);
    }
    own->generation = 0;
}

void prof_counters_add_work(struct prof_section_cpu *cpu, uint32_t section, uint32_t unit,
                            uint64_t count)
{
    counts_of_section(cpu, section)->work[unit] += count;
}
