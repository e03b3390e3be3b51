/* Measures what a trap or a tick costs beyond the part that it times itself: that is what still
 * passes on the own clock while the cost is 0. */
#include "kernel/probe/probe.h"
#include "kernel/probe/state.h"
#include "profiler/core/numbers.h"
#include "profiler/section/moment.h"

#define ROUNDS 24
#define INT_SIZE 2

uint64_t quick_step_cycles; /* for step.asm */

static interrupt_handler *timer_handler;
static uint64_t timer_untimed_cycles;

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
    interrupt_set_entry(VECTOR_NMI, nmi_entry_rehearsed);
    nmi_untimed_cycles =
        (uint32_t)prof_excess(cost_of(rehearse_tick, site), cost_of(rehearse_nop, site));
    interrupt_set_entry(VECTOR_NMI, nmi_entry);
}

/* An interrupt that came due while a marker or a trap kept interrupts off arrives as that ends.
 * Left in, short sections would pay for the interrupts of all the profiler's time. */
static void on_timer_discounted(struct interrupt_frame *frame)
{
    struct cpu *cpu = this_cpu();
    struct prof_section_cpu *sections = &prof_sections.cpus[cpu->index];
    uint64_t own_before = prof_moment_to_begin(sections).own;
    uint64_t rip = frame->hardware.rip;
    uint64_t switched_at = sections->switched_at;
    bool was_held_back = rip == cpu->trap_left_to ||
                         (rip >= (uint64_t)library_text_start && rip < (uint64_t)library_text_end);
    bool is_timed_as_section = prof_sections.interrupt_section != PROF_NO_SECTION;

    cpu->trap_left_to = 0;
    if (!was_held_back || is_timed_as_section) {
        timer_handler(frame);
        return;
    }
    PROF_IF_COUNTING(prof_counters_enter(sections, own_before, PROF_COST_SOFTWARE_INTERRUPT));
    timer_handler(frame);
    bool has_switched = sections->switched_at != switched_at;
    PROF_IF_COUNTING(prof_counters_leave(
        sections, has_switched ? prof_moment_to_begin(sections).own : own_before,
        PROF_COST_SOFTWARE_INTERRUPT));
    if (!has_switched)
        prof_add_own_cost(sections,
                          prof_moment_to_begin(sections).own - own_before + timer_untimed_cycles);
}

static void handle_nothing(struct interrupt_frame *frame)
{
    this_cpu()->trap_left_to = frame->hardware.rip;
}

static void measure_timer(struct site *site)
{
    timer_handler = handle_nothing;
    interrupt_set_handler(VECTOR_SECTION_END, on_timer_discounted);
    this_cpu()->trap_left_to = (uint64_t)rehearse_marker + INT_SIZE;
    timer_untimed_cycles = prof_excess(cost_of(rehearse_marker, site), cost_of(rehearse_nop, site));
    traps_init();
}

void traps_measure_costs(void)
{
    uint64_t *costs = prof_sections.costs;
    uint64_t flags = prof_interrupts_off();
    struct site *site = site_make(NULL, (uint64_t)rehearse_site);
    for (uint32_t index = 0; index < cpu_count; index++)
        cpus[index].own_offset = &prof_sections.cpus[index].own_offset;

    /* An int3 that nobody wants is taken out. One that is waited for is stepped over. */
    costs[PROF_COST_BREAKPOINT] = cost_of(rehearse_site, site);
    site->waits++;
    costs[PROF_COST_STEP] = cost_of(rehearse_site, site);
    site->steps_quickly = true;
    quick_step_cycles = cost_of(rehearse_site, site);
    site->waits--;

    prof_section_cpu()->rehearses = true;
    costs[PROF_COST_SOFTWARE_INTERRUPT] = cost_of(rehearse_marker, site);
    prof_section_cpu()->rehearses = false;
    measure_tick(site);
    measure_timer(site);
    site_refresh(site);
    prof_interrupts_restore(flags);
}

void ticks_start_discounting(void)
{
    interrupt_set_entry(VECTOR_NMI, nmi_entry_timed);
    timer_handler = interrupt_handlers[VECTOR_TIMER];
    __atomic_store_n(&interrupt_handlers[VECTOR_TIMER], on_timer_discounted, __ATOMIC_RELEASE);
}
