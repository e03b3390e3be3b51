#include "profiler/report/times.h"

#include "profiler/core/clock.h"
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"

#define PROF_NEGLIGIBLE_MISSED_PERCENT 1
#define PROF_IDLE_GAP_TO_NOTE 200 /* in hundredths of a point */

bool prof_tasks_are_timed(const struct prof_tally *tally)
{
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        if (tally->cpus[cpu].recorder && !tally->cpus[cpu].recorder->task)
            return false;
    }
    return true;
}

/* The tasks' times are of the whole profile, so they say nothing of a part of it. */
static bool clock_knows_better(const struct prof_tally *tally)
{
    return prof_host.tsc_hz && !tally->filter->since && prof_tasks_are_timed(tally) &&
           prof_worst_missed(tally) > PROF_NEGLIGIBLE_MISSED_PERCENT * 100;
}

/* Of the tasks that the filter chose: idle, or all the others. */
static uint64_t ns_by_clock(const struct prof_tally *tally, bool idle)
{
    uint64_t cycles = 0;
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        const struct prof_cpu_tally *counts = &tally->cpus[cpu];
        for (uint32_t row = 0; counts->recorder && row < counts->recorder->row_capacity; row++) {
            if (counts->tasks[row].chosen && (row == PROF_ROW_IDLE) == idle)
                cycles += counts->recorder->rows[row].cycles;
        }
    }
    return prof_cycles_to_ns(cycles);
}

void prof_weigh_samples(struct prof_tally *tally)
{
    tally->busy_worth = tally->idle_worth =
        (struct prof_worth){tally->looked_at, tally->duration_ns * tally->cpu_count};
    if (!clock_knows_better(tally))
        return;
    uint32_t busy = tally->samples - tally->idle;
    if (busy)
        tally->busy_worth = (struct prof_worth){busy, ns_by_clock(tally, false)};
    if (tally->idle)
        tally->idle_worth = (struct prof_worth){tally->idle, ns_by_clock(tally, true)};
}

uint64_t prof_worth_ns(const struct prof_worth *worth, uint64_t samples)
{
    return prof_scale(worth->ns, samples, worth->samples);
}

uint64_t prof_samples_to_ns(const struct prof_tally *tally, uint64_t samples)
{
    return prof_worth_ns(&tally->busy_worth, samples);
}

void prof_note_idle_by_clock(const struct prof_tally *tally)
{
    if (tally->filter->task.length || !clock_knows_better(tally))
        return;
    uint64_t idle_ns = ns_by_clock(tally, true);
    uint64_t timed = prof_scale(idle_ns, 10000, idle_ns + ns_by_clock(tally, false));
    uint64_t sampled = prof_scale(tally->idle, 10000, tally->samples);
    if (prof_max(timed, sampled) - prof_min(timed, sampled) >= PROF_IDLE_GAP_TO_NOTE)
        prof_note("idle is %s%% of the samples, but %s%% of the time by the clock",
                  prof_decimal(sampled, 2).text, prof_decimal(timed, 2).text);
}
