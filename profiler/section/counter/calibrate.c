/* Measures the events that markers cause outside their own readings of the counters.
 *
 * Real markers run in pairs while the CPU is `calibrating`, so they only read the counters. Between
 * the two lie the first's exit cost and the second's entry cost. Only such sums are ever needed,
 * so the entry cost of an end is taken as 0. */
#include "profiler/section/counter/counters.h"

#define PROF_EVENT_CALIBRATION_ROUNDS 16

static struct prof_marker calibration_marker = {"calibration", 0};

/* The empty statement keeps the second marker from becoming a jump after the epilogue. */
#define PROF_DEFINE_PAIR(name, first, second)                                                      \
    static PROF_NOINLINE void name(void)                                                           \
    {                                                                                              \
        first;                                                                                     \
        second;                                                                                    \
        __asm__ volatile("");                                                                      \
    }
#define PROF_A_BEGIN prof_section_begin(&calibration_marker)
#define PROF_AN_END prof_section_end(&calibration_marker)
#define PROF_A_NOTE prof_section_note(&calibration_marker, "units", 1)

PROF_DEFINE_PAIR(end_then_end, PROF_AN_END, PROF_AN_END)
PROF_DEFINE_PAIR(begin_then_end, PROF_A_BEGIN, PROF_AN_END)
PROF_DEFINE_PAIR(end_then_begin, PROF_AN_END, PROF_A_BEGIN)
PROF_DEFINE_PAIR(note_then_end, PROF_A_NOTE, PROF_AN_END)
PROF_DEFINE_PAIR(end_then_note, PROF_AN_END, PROF_A_NOTE)

/* The minimum counts, since a miss or an NMI only ever adds. */
static void keep_minimum(_Atomic int64_t least[PROF_COUNTERS], const uint64_t *latest,
                         uint32_t round)
{
    for (uint32_t i = 0; i < PROF_COUNTERS; i++)
        least[i] = (int64_t)prof_min(round ? (uint64_t)least[i] : INT32_MAX, latest[i]);
}

static void measure_pair(const struct prof_section_cpu *cpu, void (*pair)(void),
                         _Atomic int64_t least[PROF_COUNTERS])
{
    for (uint32_t round = 0; round < PROF_EVENT_CALIBRATION_ROUNDS; round++) {
        pair();
        keep_minimum(least, prof_counter_cpu_of(cpu)->latest, round);
    }
}

static void measure_marker(const struct prof_section_cpu *cpu, enum prof_cost kind,
                           void (*before_an_end)(void), void (*after_an_end)(void))
{
    measure_pair(cpu, before_an_end, prof_counters.exit_cost[kind]);
    measure_pair(cpu, after_an_end, prof_counters.entry_cost[kind]);
    for (uint32_t i = 0; i < PROF_COUNTERS; i++)
        prof_counters.entry_cost[kind][i] -= prof_counters.exit_cost[PROF_COST_SLOW_END][i];
}

/* Runs `code` between two ends. Gives the interval that ends in its last trap, and the next. */
static PROF_NOINLINE void measure_code(const struct prof_section_cpu *cpu, void (*prepare)(void),
                                       void (*code)(void), _Atomic int64_t to_trap[PROF_COUNTERS],
                                       _Atomic int64_t after[PROF_COUNTERS])
{
    const uint64_t *latest = prof_counter_cpu_of(cpu)->latest;
    for (uint32_t round = 0; round < PROF_EVENT_CALIBRATION_ROUNDS; round++) {
        prepare();
        PROF_AN_END;
        uint64_t earlier[PROF_COUNTERS];
        code();
        __builtin_memcpy(earlier, latest, sizeof earlier);
        PROF_AN_END;
        keep_minimum(to_trap, earlier, round);
        keep_minimum(after, latest, round);
    }
}

void prof_counters_measure_trap(enum prof_cost kind, void (*prepare)(void), void (*with)(void),
                                void (*without)(void))
{
    enum prof_cost previous = kind == PROF_COST_STEP ? PROF_COST_BREAKPOINT : PROF_COST_SLOW_END;
    const struct prof_section_cpu *cpu = prof_section_cpu();
    _Atomic int64_t *entry_cost = prof_counters.entry_cost[kind],
                    *exit_cost = prof_counters.exit_cost[kind];
    _Atomic int64_t usual[PROF_COUNTERS];
    measure_code(cpu, prepare, without, entry_cost, usual);
    measure_code(cpu, prepare, with, entry_cost, exit_cost);
    for (uint32_t i = 0; i < PROF_COUNTERS; i++) {
        entry_cost[i] -= prof_counters.exit_cost[previous][i];
        exit_cost[i] += prof_counters.exit_cost[PROF_COST_SLOW_END][i] - usual[i];
    }
}

void prof_counters_measure_costs(struct prof_section_cpu *cpu)
{
    cpu->calibrating = true;
    measure_pair(cpu, end_then_end, prof_counters.exit_cost[PROF_COST_SLOW_END]);
    measure_marker(cpu, PROF_COST_SLOW_BEGIN, begin_then_end, end_then_begin);
    measure_marker(cpu, PROF_COST_NOTE, note_then_end, end_then_note);
    if (prof_port.sections && prof_port.sections->measure_trap_events)
        prof_port.sections->measure_trap_events();
    cpu->calibrating = false;
}
