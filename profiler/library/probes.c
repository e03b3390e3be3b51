/* What tickprof_probe.h offers of sections. */
#include "profiler/section/calls.h"
#include "profiler/section/counter/counters.h"
#include "profiler/section/table.h"

#define PROF_TRAP_CALIBRATION_ROUNDS 24

static void record_probe_event(struct prof_marker *marker, enum prof_probe_event event,
                               const char *reason)
{
    static const enum prof_problem_kind problems[] = {
        [PROF_PROBE_NO_BEGIN] = PROF_PROBLEM_NO_BEGIN,
        [PROF_PROBE_JUMPED_OUT] = PROF_PROBLEM_JUMPED_OUT,
        [PROF_PROBE_BEGAN_AGAIN] = PROF_PROBLEM_BEGAN_AGAIN,
        [PROF_PROBE_TOO_DEEP] = PROF_PROBLEM_TOO_DEEP,
        [PROF_PROBE_NOT_TIMED] = PROF_PROBLEM_NOT_TIMED,
        [PROF_PROBE_NOT_PAUSED] = PROF_PROBLEM_NOT_PAUSED};
    if (event > PROF_PROBE_MAY_LOSE_HITS) {
        prof_section_problem(problems[event], marker->name, reason);
        return;
    }
    uint32_t section = prof_section_of_marker(marker);
    if (section != PROF_NO_SECTION && event == PROF_PROBE_ADDED)
        prof_sections.sections[section].probed = true;
    else if (section != PROF_NO_SECTION)
        prof_sections.sections[section].may_lose_hits = true;
}

void prof_probe_report(struct prof_marker *marker, enum prof_probe_event event, const char *reason)
{
    uint64_t flags = prof_interrupts_off();
    struct prof_section_cpu *cpu = prof_section_cpu();
    if (cpu && PROF_LOAD(cpu->gate) & PROF_SECTIONS_INSIDE) { /* in a trap */
        record_probe_event(marker, event, reason);
    } else if (cpu && prof_enter_gate(cpu)) {
        record_probe_event(marker, event, reason);
        prof_leave_gate(cpu);
    }
    prof_interrupts_restore(flags);
}

PROF_INLINE enum prof_cost cost_of_trap(enum prof_trap_kind kind)
{
    _Static_assert(PROF_COST_INTERRUPT + PROF_TRAP_STEP == PROF_COST_STEP, "keep them in order");
    return (enum prof_cost)(PROF_COST_INTERRUPT + kind);
}

PROF_INLINE struct prof_timestamp time_of_trap(const struct prof_trap *trap)
{
    return (struct prof_timestamp){trap->tsc, trap->clock};
}

void prof_trap_enter(struct prof_trap *trap, uint32_t cpu, enum prof_trap_kind kind)
{
    struct prof_section_cpu *state = &prof_section_cpus[cpu];
    if (!prof_enter_gate(state)) {
        trap->cpu = NULL;
        return;
    }
    struct prof_timestamp now = prof_end_time(state);
    *trap = (struct prof_trap){state, now.tsc, now.clock};
    PROF_IF_COUNTING(prof_counters_enter(state, now.clock, cost_of_trap(kind)));
}

/* With counters or without, the same instructions must follow the reading of the clock. */
void prof_trap_leave(const struct prof_trap *trap, enum prof_trap_kind kind)
{
    if (!trap->cpu)
        return;
    PROF_IF_COUNTING(prof_counters_leave(trap->cpu, trap->clock, cost_of_trap(kind)));
    struct prof_section_cpu *cpu = trap->cpu;
    prof_set_clock_back(cpu, time_of_trap(trap), cost_of_trap(kind));
    prof_leave_gate(cpu);
}

void prof_trap_begin(const struct prof_trap *trap, struct prof_marker *marker)
{
    if (trap->cpu && !prof_begin_fast(trap->cpu, marker, time_of_trap(trap)))
        prof_begin_slow(trap->cpu, marker, time_of_trap(trap), 0);
}

void prof_trap_end(const struct prof_trap *trap, struct prof_marker *marker)
{
    if (trap->cpu && !prof_end_fast(trap->cpu, marker, time_of_trap(trap)))
        prof_end_slow(trap->cpu, marker, time_of_trap(trap));
}

/* The shortest round counts, since the host or a cache miss only ever adds time. */
static PROF_NOINLINE uint64_t shortest_run(const struct prof_section_cpu *cpu,
                                           void (*prepare)(void), void (*code)(void))
{
    uint64_t shortest = UINT64_MAX;
    for (uint32_t round = 0; round < PROF_TRAP_CALIBRATION_ROUNDS; round++) {
        prepare();
        uint64_t start = prof_start_time(cpu).clock;
        code();
        shortest = prof_min(shortest, prof_time_between(start, prof_end_time(cpu).clock));
    }
    return shortest;
}

/* The overhead is what still passes on the sections' clock while the trap's cost is set to 0. */
uint64_t prof_trap_calibrate(enum prof_trap_kind kind, void (*prepare)(void), void (*with)(void),
                             void (*without)(void))
{
    struct prof_section_cpu *cpu = prof_section_cpu();
    uint64_t *cost = &prof_sections.costs[cost_of_trap(kind)];
    if (cpu->calibrating) {
        PROF_IF_COUNTING(prof_counters_measure_trap(cost_of_trap(kind), prepare, with, without));
        return *cost;
    }
    *cost = 0;
    cpu->calibrating = true;
    uint64_t overhead =
        prof_sub_saturating(shortest_run(cpu, prepare, with), shortest_run(cpu, prepare, without));
    cpu->calibrating = false;
    *cost = kind == PROF_TRAP_NONE ? 0 : overhead;
    return overhead;
}

uint64_t *prof_section_clock(uint32_t cpu)
{
    return &prof_section_cpus[cpu].clock_offset;
}

bool prof_counts_events(void)
{
    return PROF_WITH_COUNTERS && prof_counting;
}

void prof_run_delayed_interrupt(uint32_t cpu, void (*handler)(void *), void *argument,
                                uint64_t overhead)
{
    struct prof_section_cpu *state = &prof_section_cpus[cpu];
    /* With SectionIrq, the user wants to see the handler's time. */
    if (!prof_enter_gate(state) || prof_sections.interrupt_section != PROF_NO_SECTION) {
        prof_leave_gate(state);
        handler(argument);
        return;
    }
    uint64_t before = prof_start_time(state).clock;
    uint64_t switched_at = state->switched_at;
    PROF_IF_COUNTING(prof_counters_enter(state, before, PROF_COST_SOFTWARE_INTERRUPT));
    prof_leave_gate(state);
    handler(argument);
    if (!prof_enter_gate(state))
        return;
    bool has_switched = state->switched_at != switched_at;
    PROF_IF_COUNTING(prof_counters_leave(
        state, has_switched ? prof_start_time(state).clock : before, PROF_COST_SOFTWARE_INTERRUPT));
    if (!has_switched)
        prof_discount(state, prof_start_time(state).clock - before + overhead);
    prof_leave_gate(state);
}
