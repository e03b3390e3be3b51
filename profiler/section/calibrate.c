/* Measures what markers cost, by timing markers with markers while the costs are still 0.
 *
 * An empty section then reads the cost of a begin. One around it reads two begins and an end. */
#include "profiler/core/numbers.h"
#include "profiler/section/calls.h"
#include "profiler/section/settings.h"
#include "profiler/section/table.h"

#define PROF_CALIBRATION_ROUNDS 12
#define PROF_CALIBRATION_CALLS 16

/* Keeps the last marker from becoming a jump after the epilogue. */
#define PROF_NO_TAIL_CALL() __asm__ volatile("")

static struct prof_marker outer_site = {"outer", 0}, inner_site = {"inner", 0};

struct prof_trial {
    uint64_t outer, inner;
};

static PROF_NOINLINE void nested_markers(void)
{
    prof_section_begin(&outer_site);
    prof_section_begin(&inner_site);
    prof_section_end(&inner_site);
    prof_section_end(&outer_site);
    PROF_NO_TAIL_CALL();
}

static PROF_NOINLINE void marked_note(void)
{
    prof_section_begin(&outer_site);
    prof_section_note(&outer_site, "units", 1);
    prof_section_end(&outer_site);
    PROF_NO_TAIL_CALL();
}

static struct prof_figures *trial_figures(struct prof_section_cpu *cpu, struct prof_marker *site)
{
    struct prof_figures *figures = prof_figures_of(cpu, prof_section_of_site(site));
    figures->total[0] = figures->total[1] = figures->usual_least = 0;
    figures->usual_range = INT64_MAX;
    return figures;
}

static uint64_t mean_of_trial(const struct prof_figures *figures)
{
    return (figures->total[0] + figures->total[1]) / PROF_CALIBRATION_CALLS;
}

/* The best round counts: a host or a cache miss only ever adds. */
static struct prof_trial run_trial(struct prof_section_cpu *cpu, void (*markers)(void))
{
    struct prof_trial best = {UINT64_MAX, UINT64_MAX};
    for (uint32_t round = 0; round < PROF_CALIBRATION_ROUNDS; round++) {
        const struct prof_figures *outer = trial_figures(cpu, &outer_site);
        const struct prof_figures *inner = trial_figures(cpu, &inner_site);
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
    prof_sections.costs[end] = prof_excess(trial.outer, 2 * trial.inner);
}

void prof_sections_calibrate(void)
{
    uint64_t flags = prof_interrupts_off();
    struct prof_section_cpu *cpu = prof_section_cpu();
    uint64_t *costs = prof_sections.costs;

    for (uint32_t cost = 0; cost <= PROF_COST_INTERRUPT; cost++)
        costs[cost] = 0;
    nested_markers();
    if (cpu->fast_keys)
        calibrate_pair(cpu, PROF_COST_BEGIN, PROF_COST_END);
    prof_sections_set_general(PROF_GENERAL_FOR_CALIBRATION, true);
    calibrate_pair(cpu, PROF_COST_GENERAL_BEGIN, PROF_COST_GENERAL_END);
    costs[PROF_COST_NOTE] = run_trial(cpu, marked_note).outer;
    prof_sections_set_general(PROF_GENERAL_FOR_CALIBRATION, false);

    for (uint32_t section = 0; section < prof_sections.count; section++)
        cpu->figures[section] = (struct prof_figures){0};
    prof_task_end();
    prof_interrupts_restore(flags);
}
