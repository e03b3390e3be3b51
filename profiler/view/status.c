/* ProfStatus: the profile's state, and what is wrong with the port. */
#include "profiler/view/page.h"

/* Of each array, enough to judge the port by. */
#define PROF_SAMPLES_TO_INSPECT 4096

struct port_evidence {
    uint64_t seen, worst_missed;
    uint64_t busy, unnamed, lost, idle, in_interrupts;
    bool has_ticked, lacked_stack_bounds, knows_tasks;
};

static void inspect_samples(const struct prof_profile *profile, uint32_t cpu,
                            struct port_evidence *evidence)
{
    const struct prof_kind *ticks = &profile->kinds[PROF_KIND_TIME];
    uint64_t kept = prof_samples_kept(ticks, cpu);
    evidence->seen += prof_samples_seen(ticks, cpu);
    evidence->idle += ticks->arrays[cpu].idle;
    for (uint64_t i = 0; i < kept; i += 1 + kept / PROF_SAMPLES_TO_INSPECT) {
        const struct prof_sample *sample = prof_sample_at(profile, ticks, cpu, i);
        struct prof_place place;
        prof_locate(&profile->map, sample->pcs[0], &place);
        if (place.address == PROF_ADDRESS_IDLE || place.address == PROF_ADDRESS_USER)
            continue;
        evidence->busy++;
        evidence->in_interrupts += prof_sample_task(sample) == PROF_TASK_INTERRUPTS;
        evidence->unnamed += !place.symbol.name;
        evidence->lost += prof_sample_end(sample) == PROF_STACK_LOST;
    }
}

static void gather_evidence(const struct prof_profile *profile, struct port_evidence *evidence)
{
    for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++) {
        evidence->has_ticked |= profile->cpus[cpu].has_ticked;
        evidence->knows_tasks |= profile->cpus[cpu].knows_tasks;
        if (!prof_cpu_is_sampled(profile, cpu))
            continue;
        evidence->worst_missed = prof_max(evidence->worst_missed, prof_missed_share(profile, cpu));
        evidence->lacked_stack_bounds |= profile->cpus[cpu].lacked_stack_bounds;
        inspect_samples(profile, cpu, evidence);
    }
}

static void print_profile_settings(struct prof_sink *out, const struct prof_profile *profile)
{
    if (!profile->number) {
        prof_put(out, "State:    not started\n");
        return;
    }
    const struct prof_recording *recording = prof_recording_of(profile);
    if (recording) {
        prof_put(out, "Settings: depth %u, a sample for %u %s\n", profile->depth, recording->period,
                 prof_unit_of(recording).text);
        return;
    }
    prof_put(out, "State:    %s", profile->is_running ? "running" : "stopped");
    if (profile->clock.hz)
        prof_put(out, ", %s s sampled",
                 prof_decimal(prof_cycles_to_ns(&profile->clock, profile->cycles) / 1000, 6).text);
    prof_put(out, "\nSettings: depth=%u cpu=%s rate=%s\n", profile->depth,
             profile->sampled_cpu == PROF_ALL_CPUS ? "all"
                                                   : prof_decimal(profile->sampled_cpu, 0).text,
             profile->rate_hz ? prof_decimal(profile->rate_hz, 0).text : "unknown");
}

static void print_array_use(struct prof_sink *out, const struct prof_profile *profile)
{
    uint32_t depth = profile->depth;
    const struct prof_kind *ticks = &profile->kinds[PROF_KIND_TIME];
    uint64_t capacity = ticks->capacity;
    prof_put(out, "Array:    %lu addresses on each CPU: %lu samples at depth %u\n",
             capacity * (depth + 1), capacity, depth);
    for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++) {
        if (!prof_cpu_is_sampled(profile, cpu))
            continue;
        prof_put(out, "CPU %u:%*s%lu seen, %lu kept (%s%% full)", cpu, cpu < 10 ? 4 : 3, "",
                 prof_samples_seen(ticks, cpu), prof_samples_kept(ticks, cpu),
                 prof_percent(prof_samples_kept(ticks, cpu), capacity).text);
        if (profile->rate_hz && profile->clock.hz)
            prof_put(out, ", %lu missed", prof_ticks_missed(profile, cpu));
        prof_put(out, "\n");
        if (ticks->arrays[cpu].idle)
            prof_put(out, "          %lu were idle, and take no room\n", ticks->arrays[cpu].idle);
    }
}

static void print_kinds(struct prof_sink *out, const struct prof_profile *profile)
{
    for (uint32_t index = PROF_KIND_TIME + 1; index < profile->kind_count; index++) {
        const struct prof_kind *kind = &profile->kinds[index];
        uint64_t most = 0;
        for (uint32_t cpu = 0; cpu < profile->cpu_count; cpu++)
            most = prof_max(most, prof_samples_kept(kind, cpu));
        prof_put(out, "With:     %s: room for %lu stacks on each CPU (%s%% full)\n", kind->name,
                 kind->capacity, prof_percent(most, kind->capacity).text);
    }
}

static void print_images(struct prof_sink *out, const struct prof_profile *profile)
{
    for (const struct prof_image *image = profile->map.images; image; image = image->next) {
        struct prof_tables_summary tables = prof_tables_summarize(image->tables);
        prof_put(out, "Image:    %s: %u symbols, %u unwind rows", image->name, tables.symbol_count,
                 tables.unwind_row_count);
        if (tables.unsupported_row_count)
            prof_put(out, " (%u unsupported)", tables.unsupported_row_count);
        prof_put(out, ", %u lines\n", tables.line_count);
        if (tables.unwind_damaged || tables.lines_damaged)
            prof_put(out, "          damaged:%s%s\n", tables.unwind_damaged ? " .eh_frame" : "",
                     tables.lines_damaged ? " .debug_line" : "");
    }
}

static void print_problem(struct prof_sink *out, const char *problem, const char *remedy)
{
    prof_put(out, PROF_YELLOW "Problem:  %s" PROF_PLAIN "\n  Remedy: %s\n", problem, remedy);
}

/* Under -icount, an NMI is late only if the host woke an idle QEMU late, or a CPU was starved. */
static const char *remedy_for_missed_ticks(const struct prof_profile *profile)
{
    bool is_fast = profile->clock.kind == PROF_CLOCK_FAST;
    if (!is_fast && !profile->ticks_by_nmi)
        return "lower rate, check tick_hz, or tick by NMI with prof_pit_timer";
    if (!is_fast && profile->clock.kind != PROF_CLOCK_EXACT)
        return "lower rate";
    if (profile->cpu_count > 1)
        return "use -icount shift=3,sleep=off, which for several CPUs needs QEMU 8.1";
    return is_fast ? "plain emulation loses ticks: lower rate, or use -icount shift=3"
                   : "the host wakes an idle QEMU late: use -icount shift=3,sleep=off";
}

static void diagnose_tick(struct prof_sink *out, const struct prof_profile *profile,
                          const struct port_evidence *evidence)
{
    bool was_rerouted = profile->timer_was_rerouted && evidence->worst_missed > PROF_MANY_MISSED;
    if (was_rerouted)
        print_problem(out, "ticks stopped when the kernel rewrote the PIT's entry in the IOAPIC",
                      "call prof_set_timer straight after that; the samples are kept");
    else if (!evidence->has_ticked && !profile->has_own_timer)
        print_problem(out, "no ticks have arrived",
                      "call prof_tick in the timer's handler, and turn interrupts on");
    else if (evidence->seen == 0 && profile->ticks_expected > 1)
        print_problem(out, "no ticks reached the sampled CPU",
                      "check the timer's routing, and the `cpu` given to prof_tick");
    else if (evidence->worst_missed > PROF_MANY_MISSED)
        print_problem(out, "many ticks were missed", remedy_for_missed_ticks(profile));
    if (was_rerouted && profile->clock.kind == PROF_CLOCK_FAST)
        print_problem(out, "this clock misses ticks too", remedy_for_missed_ticks(profile));
    if (!profile->has_own_timer && !evidence->idle && evidence->in_interrupts * 10 > evidence->busy)
        print_problem(out, "idle time counts as [interrupts]",
                      "call prof_tick before prof_interrupt_begin");

    if (!profile->ticks_by_nmi)
        print_problem(out, "the tick cannot see code that runs with interrupts off",
                      "tick by NMI with prof_pit_timer(), unless your scheduler needs the PIT");
    if (!profile->has_own_timer)
        print_problem(out, "the tick shares the scheduler's timer: work in step with it is hidden",
                      "use prof_pit_timer(); a scheduler that runs on the PIT must leave it");
    if (!profile->clock.hz)
        print_problem(out, "there is no clock, so missed ticks go unnoticed",
                      "set the port's tsc_hz, for example to prof_pit_measure_tsc()");
}

static void diagnose_samples(struct prof_sink *out, const struct prof_profile *profile,
                             const struct port_evidence *evidence)
{
    if (!profile->map.images)
        print_problem(out, "there are no symbols, so addresses print as hex",
                      "use prof_load_multiboot2, prof_load_elf or tickprof embed");
    else if (evidence->unnamed * 10 > evidence->busy)
        print_problem(out, "many samples have no symbol",
                      "attach every image, unstripped, with the bias at which it runs");

    if (evidence->lacked_stack_bounds)
        print_problem(out, "stacks do not unwind: the tick gets no stack bounds",
                      "give prof_tick stack_low and stack_high");
    else if (evidence->lost * 10 > evidence->busy)
        print_problem(out, "many stacks do not unwind",
                      "use -fno-omit-frame-pointer or .eh_frame; start tasks and exec at rbp 0");

    if (evidence->seen > 0 && !evidence->knows_tasks)
        print_problem(out, "idle is not told from tasks", "give prof_tick task_name and idle");
}

void prof_view_status(const struct prof_profile *profile, struct prof_sink *out)
{
    struct port_evidence evidence = {0};
    gather_evidence(profile, &evidence);
    print_profile_settings(out, profile);
    print_array_use(out, profile);
    print_kinds(out, profile);
    print_images(out, profile);
    if (prof_recording_of(profile)) {
        prof_put_recording_line(out, profile->recording);
        return;
    }
    prof_put_clock_line(out, &profile->clock, profile->cpu_count);
    diagnose_tick(out, profile, &evidence);
    diagnose_samples(out, profile, &evidence);
}
