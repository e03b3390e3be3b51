/* Measures what a trap or a tick costs beyond the part that it times itself: that is what still
 * passes on the own clock while the cost is 0. */
#include "kernel/probe/probe.h"
#include "kernel/probe/state.h"
#include "profiler/core/numbers.h"
#include "profiler/section/moment.h"

#define ROUNDS 24

/* In rehearsal.asm. Each is `ret`, with at most one instruction before it. */
void rehearse_nothing(void), rehearse_site(void), rehearse_marker(void), rehearse_tick(void);

/* The best round counts: a host or a cache miss only ever adds. */
static PROF_NOINLINE uint64_t least_time(void (*code)(void), struct site *site)
{
    const struct prof_section_cpu *cpu = prof_section_cpu();
    uint64_t least = UINT64_MAX;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        *site->byte = INT3;
        uint64_t start = prof_moment_to_begin(cpu).own;
        code();
        least = prof_min(least, prof_own_time(start, prof_moment_to_end(cpu).own));
    }
    return least;
}

static uint64_t cost_of(void (*code)(void), struct site *site)
{
    static void (*volatile nothing)(void) = rehearse_nothing;
    return prof_excess(least_time(code, site), least_time(nothing, site));
}

static void measure_tick(struct site *site)
{
    for (uint32_t index = 0; index < cpu_count; index++)
        cpus[index].own_offset = &prof_sections.cpus[index].own_offset;
    interrupt_set_entry(VECTOR_NMI, nmi_entry_rehearsed);
    nmi_untimed_cycles = (uint32_t)cost_of(rehearse_tick, site);
    interrupt_set_entry(VECTOR_NMI, nmi_entry);
}

void traps_measure_costs(void)
{
    uint64_t *costs = prof_sections.costs;
    uint64_t flags = prof_interrupts_off();
    struct site *site = site_make(NULL, (uint64_t)rehearse_site);

    /* An int3 that nobody wants is taken out. One that is waited for is stepped over. */
    costs[PROF_COST_BREAKPOINT] = cost_of(rehearse_site, site);
    site->waits++;
    costs[PROF_COST_STEP] = cost_of(rehearse_site, site);
    site->waits--;

    prof_section_cpu()->rehearses = true;
    costs[PROF_COST_SOFTWARE_INTERRUPT] = cost_of(rehearse_marker, site);
    prof_section_cpu()->rehearses = false;
    measure_tick(site);
    site_refresh(site);
    prof_interrupts_restore(flags);
}

void ticks_start_discounting(void)
{
    interrupt_set_entry(VECTOR_NMI, nmi_entry_timed);
}
