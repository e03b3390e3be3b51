/* The table of probes. A module's probe is put into each run of it, now and later. */
#include "kernel/probe/probe.h"
#include "kernel/probe/state.h"
#include "profiler/base/port.h"

struct probe probes[MAX_PROBES];
struct probe_thread probe_threads[MAX_THREADS];
bool probes_exist;

const struct prof_section_hooks probe_hooks = {.first_use = overhead_exclude_interrupts,
                                               .pause = pause_request,
                                               .remove_probes = probes_remove,
                                               .measure_trap_events = overhead_calibrate_traps};

static uint64_t probe_lock_irq(void)
{
    uint64_t flags = interrupts_off();
    probe_lock();
    return flags;
}

static void probe_unlock_irq(uint64_t flags)
{
    probe_unlock();
    interrupts_restore(flags);
}

static uint64_t bit_of(const struct probe *probe)
{
    return (uint64_t)1 << (probe - probes);
}

static void install(struct probe *probe, const struct module_run *run)
{
    const struct probe_place *place = &probe->place;
    uint64_t base = run ? run->base : 0;
    struct breakpoint *begin = breakpoint_make(run, base + place->begin);
    struct breakpoint *end = place->is_range ? breakpoint_make(run, base + place->end) : begin;
    if (!begin || !end) {
        prof_probe_report(&probe->marker, PROF_PROBE_NOT_TIMED, "its code cannot be patched");
        return;
    }
    if (place->is_range)
        end->ends |= bit_of(probe);
    breakpoint_refresh(end);
    begin->begins |= bit_of(probe);
    breakpoint_refresh(begin);
    probe_warn_if_shared(probe, begin);
    probe_warn_if_shared(probe, end);
}

static void install_everywhere(struct probe *probe)
{
    if (!probe->place.module)
        install(probe, NULL);
    for (const struct probe_thread *at = probe_threads; at < probe_threads + MAX_THREADS; at++)
        if (at->run && at->run->module == probe->place.module)
            install(probe, at->run);
}

static void uninstall(uint64_t begins, uint64_t ends)
{
    for (size_t bucket = 0; bucket < BREAKPOINT_BUCKETS; bucket++) {
        for (struct breakpoint *breakpoint = breakpoint_buckets[bucket]; breakpoint;
             breakpoint = breakpoint->next) {
            if (!(breakpoint->begins & begins) && !(breakpoint->ends & ends))
                continue;
            breakpoint->begins &= ~begins;
            breakpoint->ends &= ~ends;
            breakpoint_refresh(breakpoint);
        }
    }
}

void probe_free(struct probe *probe)
{
    uninstall(0, bit_of(probe));
}

static bool is_set(const struct probe *probe)
{
    return probe->users && !probe->is_removed;
}

static bool is_probed_already(const char *name, const struct probe_place *place)
{
    for (const struct probe *probe = probes; probe < probes + MAX_PROBES; probe++)
        if (is_set(probe) && probe->place.module == place->module &&
            probe->place.begin == place->begin && prof_string_equal(probe->name, name))
            return true;
    return false;
}

static const char *reason_to_refuse(const char *name, const struct probe_place *places,
                                    uint32_t count)
{
    uint32_t room = 0;
    for (const struct probe *probe = probes; probe < probes + MAX_PROBES; probe++)
        room += !probe->users;
    for (uint32_t i = 0; i < count; i++)
        if (is_probed_already(name, &places[i]))
            return "it has a probe there already";
    return room < count ? "the limit is 64 probes" : NULL;
}

bool probes_add(uint32_t section, const struct probe_place *places, uint32_t count,
                struct condition condition)
{
    const char *name = prof_section_name(section);
    uint64_t flags = probe_lock_irq();
    const char *why_not = reason_to_refuse(name, places, count);
    for (struct probe *probe = probes; count && !why_not; probe++) {
        if (probe->users)
            continue;
        *probe = (struct probe){.marker.name = probe->name,
                                .condition = condition,
                                .place = places[--count],
                                .users = 1};
        prof_string_copy(probe->name, sizeof probe->name, name);
        prof_probe_report(&probe->marker, PROF_PROBE_ADDED, "");
        probes_exist = true;
        install_everywhere(probe);
    }
    probe_unlock_irq(flags);
    if (why_not)
        prof_fail(PROF_ERROR_FAILED, "SectionProbe: %s: %s;\nSectionRemove takes probes out", name,
                  why_not);
    return !why_not;
}

/* The calls that are open still end, so a range keeps its end until then. */
void probes_remove(const char *name)
{
    uint64_t flags = probe_lock_irq();
    for (struct probe *probe = probes; probe < probes + MAX_PROBES; probe++) {
        if (!is_set(probe) || !prof_string_equal(probe->name, name))
            continue;
        probe->is_removed = true;
        uninstall(bit_of(probe), 0);
        probe_release(probe);
    }
    probe_unlock_irq(flags);
    pause_release_at(name);
}

void probe_run_begin(const struct module_run *run)
{
    struct probe_thread *thread = probe_thread();
    uint64_t flags = probe_lock_irq();
    thread->run = run;
    thread->floor = thread->top;
    thread->range_floor = thread->range_count;
    for (struct probe *probe = probes; probe < probes + MAX_PROBES; probe++)
        if (is_set(probe) && probe->place.module == run->module)
            install(probe, run);
    probe_unlock_irq(flags);
}

void probe_run_end(const struct module_run *run)
{
    struct probe_thread *thread = probe_thread();
    uint64_t flags = probe_lock_irq();
    step_abandon(thread);
    pause_abandon(thread);
    calls_abandon(thread);
    thread->run = NULL;
    thread->floor = thread->calls;
    thread->range_floor = 0;
    breakpoints_forget(run);
    probe_unlock_irq(flags);
}

void probe_init(void)
{
    for (struct probe_thread *at = probe_threads; at < probe_threads + MAX_THREADS; at++)
        at->top = at->floor = at->calls;
    if (!prof_has_sections())
        return;
    traps_init();
    overhead_calibrate();
}
