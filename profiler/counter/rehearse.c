/* Real markers run in pairs while the CPU `rehearses`, so that they read the counters and do no
 * more. What lies between the two of a pair is the first's way out and the second's way in.
 * The way in of an end is the zero of that scale. */
#include "profiler/counter/rehearse.h"

#include "profiler/core/numbers.h"

#define PROF_REHEARSALS 16

static struct prof_marker rehearsal_site = {"rehearsal", 0};

/* The empty statement keeps the second marker from becoming a jump after the epilogue. */
#define PROF_DEFINE_PAIR(name, first, second)                                                      \
    static PROF_NOINLINE void name(void)                                                           \
    {                                                                                              \
        first;                                                                                     \
        second;                                                                                    \
        __asm__ volatile("");                                                                      \
    }
#define PROF_A_BEGIN prof_section_begin(&rehearsal_site)
#define PROF_AN_END prof_section_end(&rehearsal_site)
#define PROF_A_NOTE prof_section_note(&rehearsal_site, "units", 1)

PROF_DEFINE_PAIR(end_then_end, PROF_AN_END, PROF_AN_END)
PROF_DEFINE_PAIR(begin_then_end, PROF_A_BEGIN, PROF_AN_END)
PROF_DEFINE_PAIR(end_then_begin, PROF_AN_END, PROF_A_BEGIN)
PROF_DEFINE_PAIR(note_then_end, PROF_A_NOTE, PROF_AN_END)
PROF_DEFINE_PAIR(end_then_note, PROF_AN_END, PROF_A_NOTE)

/* The least counts, since a miss or an NMI only ever adds. */
static void keep_least(int64_t least[PROF_COUNTERS], const uint64_t *latest, uint32_t round)
{
    for (uint32_t i = 0; i < PROF_COUNTERS; i++)
        least[i] = (int64_t)prof_min(round ? (uint64_t)least[i] : INT32_MAX, latest[i]);
}

static void measure_pair(const struct prof_section_cpu *cpu, void (*pair)(void),
                         int64_t least[PROF_COUNTERS])
{
    for (uint32_t round = 0; round < PROF_REHEARSALS; round++) {
        pair();
        keep_least(least, prof_counter_cpu_of(cpu)->latest, round);
    }
}

static void measure_marker(const struct prof_section_cpu *cpu, enum prof_cost kind,
                           void (*before_an_end)(void), void (*after_an_end)(void))
{
    measure_pair(cpu, before_an_end, prof_counters.way_out[kind]);
    measure_pair(cpu, after_an_end, prof_counters.way_in[kind]);
    for (uint32_t i = 0; i < PROF_COUNTERS; i++)
        prof_counters.way_in[kind][i] -= prof_counters.way_out[PROF_COST_GENERAL_END][i];
}

/* Runs `code` between two ends. Gives the stretch that ends in its last trap, and the next. */
static PROF_NOINLINE void measure_code(const struct prof_section_cpu *cpu, void (*code)(void),
                                       int64_t to_trap[PROF_COUNTERS], int64_t after[PROF_COUNTERS])
{
    const uint64_t *latest = prof_counter_cpu_of(cpu)->latest;
    for (uint32_t round = 0; round < PROF_REHEARSALS; round++) {
        PROF_AN_END;
        uint64_t earlier[PROF_COUNTERS];
        code();
        __builtin_memcpy(earlier, latest, sizeof earlier);
        PROF_AN_END;
        keep_least(to_trap, earlier, round);
        keep_least(after, latest, round);
    }
}

void prof_counters_measure_trap(enum prof_cost kind, void (*with)(void), void (*without)(void),
                                enum prof_cost previous)
{
    const struct prof_section_cpu *cpu = prof_section_cpu();
    int64_t *way_in = prof_counters.way_in[kind], *way_out = prof_counters.way_out[kind];
    int64_t usual[PROF_COUNTERS];
    measure_code(cpu, without, way_in, usual);
    measure_code(cpu, with, way_in, way_out);
    for (uint32_t i = 0; i < PROF_COUNTERS; i++) {
        way_in[i] -= prof_counters.way_out[previous][i];
        way_out[i] += prof_counters.way_out[previous][i] - usual[i];
    }
}

void prof_counters_measure_costs(struct prof_section_cpu *cpu)
{
    cpu->rehearses = true;
    measure_pair(cpu, end_then_end, prof_counters.way_out[PROF_COST_GENERAL_END]);
    measure_marker(cpu, PROF_COST_GENERAL_BEGIN, begin_then_end, end_then_begin);
    measure_marker(cpu, PROF_COST_NOTE, note_then_end, end_then_note);
    if (prof_host.sections && prof_host.sections->measure_trap_events)
        prof_host.sections->measure_trap_events();
    cpu->rehearses = false;
}
