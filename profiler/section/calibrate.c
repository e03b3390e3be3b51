/* Measures what markers cost, by timing markers with markers while the costs are still 0.
 *
 * An empty section then reads the cost of a begin. One around it reads two begins and an end. */
#include "profiler/section/calls.h"
#include "profiler/section/table.h"

#define PROF_CALIBRATION_ROUNDS 12
#define PROF_CALIBRATION_CALLS 16

/* Keeps the last marker from becoming a jump after the epilogue. */
#define PROF_NO_TAIL_CALL() __asm__ volatile("")

static struct prof_marker outer_marker = {"outer", 0}, inner_marker = {"inner", 0};

struct prof_trial {
    uint64_t outer, inner;
};

static PROF_NOINLINE void nested_markers(void)
{
    prof_section_begin(&outer_marker);
    prof_section_begin(&inner_marker);
    prof_section_end(&inner_marker);
    prof_section_end(&outer_marker);
    PROF_NO_TAIL_CALL();
}

static PROF_NOINLINE void marked_note(void)
{
    prof_section_begin(&outer_marker);
    prof_section_note(&outer_marker, "units", 1);
    prof_section_end(&outer_marker);
    PROF_NO_TAIL_CALL();
}

static struct prof_section_stats *trial_stats(struct prof_section_cpu *cpu,
                                              struct prof_marker *marker)
{
    struct prof_section_stats *stats = prof_stats_of(cpu, prof_section_of_marker(marker));
    stats->total[0] = stats->total[1] = stats->fast_min = 0;
    stats->fast_range = INT64_MAX;
    return stats;
}

static uint64_t mean_of_trial(const struct prof_section_stats *stats)
{
    return (stats->total[0] + stats->total[1]) / PROF_CALIBRATION_CALLS;
}

/* The best round counts: a host or a cache miss only ever adds. */
static struct prof_trial run_trial(struct prof_section_cpu *cpu, void (*markers)(void))
{
    struct prof_trial best = {UINT64_MAX, UINT64_MAX};
    for (uint32_t round = 0; round < PROF_CALIBRATION_ROUNDS; round++) {
        const struct prof_section_stats *outer = trial_stats(cpu, &outer_marker);
        const struct prof_section_stats *inner = trial_stats(cpu, &inner_marker);
        for (uint32_t call = 0; call < PROF_CALIBRATION_CALLS; call++)
            markers();
        best.outer = prof_min(best.outer, mean_of_trial(outer));
        best.inner = prof_min(best.inner, mean_of_trial(inner));
    }
    return best;
}

static void calibrate_pair(struct prof_section_cpu *cpu, enum prof_cost begin, enum prof_cost end)
{
    struct prof_trial trial = run_trial(cpu, nested_markers);
    prof_sections.costs[begin] = trial.inner;
    prof_sections.costs[end] = prof_sub_saturating(trial.outer, 2 * trial.inner);
}

void prof_sections_calibrate(struct prof_section_cpu *cpu)
{
    prof_sections.in_use = true; /* so that the port's `first_use` is not called */
    nested_markers();
    if (!prof_sections.slow_reasons)
        calibrate_pair(cpu, PROF_COST_BEGIN, PROF_COST_END);
    prof_sections_set_slow(PROF_SLOW_FOR_CALIBRATION, true);
    calibrate_pair(cpu, PROF_COST_SLOW_BEGIN, PROF_COST_SLOW_END);
    prof_sections.costs[PROF_COST_NOTE] = run_trial(cpu, marked_note).outer;
    prof_sections_set_slow(PROF_SLOW_FOR_CALIBRATION, false);

    for (uint32_t section = 0; section < prof_sections.count; section++)
        cpu->stats[section] = (struct prof_section_stats){0};
    prof_task_end();
    prof_sections_reset();
    prof_sections.count = 0;
    prof_sections.in_use = false;
}
