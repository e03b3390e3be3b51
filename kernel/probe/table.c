/* The table of probes. A module's probe is put into each run of it, now and later. */
#include "profiler/section/table.h"
#include "kernel/probe/calls.h"
#include "kernel/probe/pause.h"
#include "kernel/probe/probe.h"
#include "profiler/core/print.h"

struct probe probes[MAX_PROBES];
struct probe_thread probe_threads[MAX_THREADS];
bool probes_exist;

const struct prof_section_hooks probe_hooks = {.first_use = ticks_start_discounting,
                                               .pause = pause_on_return,
                                               .remove_probes = probes_remove,
                                               .measure_trap_events = traps_measure_events};

static uint64_t bit_of(const struct probe *probe)
{
    return (uint64_t)1 << (probe - probes);
}

static void install(struct probe *probe, const struct module_run *run)
{
    const struct probe_place *place = &probe->place;
    uint64_t base = run ? run->base : 0;
    struct site *begin = site_make(run, base + place->begin);
    struct site *end = place->is_range ? site_make(run, base + place->end) : begin;
    if (!begin || !end) {
        prof_section_problem(PROF_PROBLEM_NOT_TIMED, probe->name, "its code cannot be patched");
        return;
    }
    if (place->is_range)
        end->ends |= bit_of(probe);
    site_refresh(end);
    begin->begins |= bit_of(probe);
    site_refresh(begin);
    probe_mind_sharing(probe, begin);
    probe_mind_sharing(probe, end);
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
    for (size_t bucket = 0; bucket < SITE_BUCKETS; bucket++) {
        for (struct site *site = site_buckets[bucket]; site; site = site->next) {
            if (!(site->begins & begins) && !(site->ends & ends))
                continue;
            site->begins &= ~begins;
            site->ends &= ~ends;
            site_refresh(site);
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

static const char *objection(const char *name, const struct probe_place *places, uint32_t count)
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
    const char *name = prof_sections.sections[section].name;
    uint64_t flags = prof_interrupts_off();
    probe_lock();
    const char *why_not = objection(name, places, count);
    for (struct probe *probe = probes; count && !why_not; probe++) {
        if (probe->users)
            continue;
        *probe = (struct probe){.marker.name = probe->name,
                                .condition = condition,
                                .place = places[--count],
                                .users = 1};
        prof_string_copy(probe->name, sizeof probe->name, name);
        prof_sections.sections[section].probed = probes_exist = true;
        install_everywhere(probe);
    }
    probe_unlock();
    prof_interrupts_restore(flags);
    if (why_not)
        prof_fail(PROF_ERROR_FAILED, "%s: %s; SectionRemove takes probes out", name, why_not);
    return !why_not;
}

/* The calls that are open still end, so a range keeps its end until then. */
void probes_remove(const char *name)
{
    uint64_t flags = prof_interrupts_off();
    probe_lock();
    for (struct probe *probe = probes; probe < probes + MAX_PROBES; probe++) {
        if (!is_set(probe) || !prof_string_equal(probe->name, name))
            continue;
        probe->is_removed = true;
        uninstall(bit_of(probe), 0);
        probe_release(probe);
    }
    probe_unlock();
    prof_interrupts_restore(flags);
    pause_release_at(name);
}

void probe_run_begin(const struct module_run *run)
{
    struct probe_thread *thread = probe_thread();
    uint64_t flags = prof_interrupts_off();
    probe_lock();
    thread->run = run;
    thread->floor = thread->top;
    thread->range_floor = thread->range_count;
    for (struct probe *probe = probes; probe < probes + MAX_PROBES; probe++)
        if (is_set(probe) && probe->place.module == run->module)
            install(probe, run);
    probe_unlock();
    prof_interrupts_restore(flags);
}

void probe_run_end(const struct module_run *run)
{
    struct probe_thread *thread = probe_thread();
    uint64_t flags = prof_interrupts_off();
    probe_lock();
    step_abandon(thread);
    pause_abandon(thread);
    calls_abandon(thread);
    thread->run = NULL;
    thread->floor = thread->calls;
    thread->range_floor = 0;
    sites_forget(run);
    probe_unlock();
    prof_interrupts_restore(flags);
}

void probe_init(void)
{
    for (struct probe_thread *at = probe_threads; at < probe_threads + MAX_THREADS; at++)
        at->top = at->floor = at->calls;
    if (!prof_sections_exist())
        return;
    traps_init();
    traps_measure_costs();
}
