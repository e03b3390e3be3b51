/* Lets the counters measure the events of each kind of trap, as cost.c does its time. */
#include "kernel/probe/state.h"
#include "profiler/counter/rehearse.h"

static struct site *site;

/* An int3 that nobody waits for is taken out. One that is waited for is stepped over. */
static PROF_NOINLINE void run_armed(void (*code)(void), uint32_t waits)
{
    site->waits = waits;
    *site->byte = INT3;
    code();
}

static void no_trap(void)
{
    run_armed(rehearse_nothing, 0);
}

static void marker(void)
{
    run_armed(rehearse_marker, 0);
}

static void breakpoint(void)
{
    run_armed(rehearse_site, 0);
}

static void breakpoint_and_step(void)
{
    run_armed(rehearse_site, 1);
}

void traps_measure_events(void)
{
    probe_lock();
    site = site_make(NULL, (uint64_t)rehearse_site);
    probe_unlock();
    if (!site)
        return;
    prof_counters_measure_trap(PROF_COST_SOFTWARE_INTERRUPT, marker, no_trap,
                               PROF_COST_GENERAL_END);
    prof_counters_measure_trap(PROF_COST_BREAKPOINT, breakpoint, no_trap, PROF_COST_GENERAL_END);
    prof_counters_measure_trap(PROF_COST_STEP, breakpoint_and_step, breakpoint,
                               PROF_COST_BREAKPOINT);
    site->waits = 0;
    site_refresh(site);
}
