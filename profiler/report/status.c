/* ProfStatus: the profile's state, and what is wrong with the port. */
#include "profiler/core/clock.h"
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"
#include "profiler/report/cursor.h"
#include "profiler/report/place.h"
#include "profiler/report/report.h"
#include "profiler/sample/frame.h"

/* Of each array, enough to judge the port by. */
#define PROF_SAMPLES_TO_INSPECT 4096

struct port_evidence {
    uint64_t ticks, seen, worst_missed;
    uint64_t busy, unnamed, lost;
    bool lacked_stack_bounds, knows_tasks;
};

static void inspect_samples(const struct prof_recorder *recorder, struct port_evidence *evidence)
{
    uint64_t kept = prof_samples_kept(recorder);
    for (uint64_t i = 0; i < kept; i += 1 + kept / PROF_SAMPLES_TO_INSPECT) {
        const uint64_t *slot = recorder->slots + i * recorder->slot_words;
        struct prof_place place;
        prof_locate(prof_sample_frames(slot)[0], &place);
        if (place.address == PROF_ADDRESS_IDLE || place.address == PROF_ADDRESS_USER)
            continue;
        evidence->busy++;
        evidence->unnamed += !place.symbol.name;
        evidence->lost += prof_sample_end(slot) == PROF_STACK_LOST;
    }
}

static void gather_evidence(struct port_evidence *evidence)
{
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        const struct prof_recorder *recorder = &prof_recorders[cpu];
        evidence->ticks += recorder->ticks_not_recorded + prof_samples_seen(recorder);
        evidence->knows_tasks |= recorder->knows_tasks;
        if (!prof_session_covers(cpu))
            continue;
        evidence->seen += prof_samples_seen(recorder);
        evidence->worst_missed = prof_max(evidence->worst_missed, prof_missed_share(recorder));
        evidence->lacked_stack_bounds |= recorder->lacked_stack_bounds;
        inspect_samples(recorder, evidence);
    }
}

static void print_profile_settings(void)
{
    if (!prof_session.number) {
        prof_print("State:    not started\n");
        return;
    }
    prof_print("State:    %s", prof_session.active ? "running" : "stopped");
    if (prof_host.tsc_hz)
        prof_print(", %s s sampled",
                   prof_decimal(prof_cycles_to_ns(prof_session.cycles) / 1000, 6).text);
    prof_print("\nSettings: depth=%u cpu=%s rate=%s\n", prof_session.depth,
               prof_session.cpu == PROF_ALL_CPUS ? "all" : prof_decimal(prof_session.cpu, 0).text,
               prof_session.rate_hz ? prof_decimal(prof_session.rate_hz, 0).text : "unknown");
}

static void print_array_use(void)
{
    uint32_t depth = prof_session.depth;
    uint64_t capacity = prof_session.number ? prof_recorders[0].capacity : prof_array_capacity(0);
    prof_print("Array:    %lu addresses on each CPU: %lu samples at depth %u\n",
               capacity * (depth + 1), capacity, depth);
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        const struct prof_recorder *recorder = &prof_recorders[cpu];
        if (!prof_session_covers(cpu))
            continue;
        prof_print("CPU %u:%*s%lu seen, %lu kept (%s%% full)", cpu, cpu < 10 ? 4 : 3, "",
                   prof_samples_seen(recorder), prof_samples_kept(recorder),
                   prof_percent(prof_samples_kept(recorder), capacity).text);
        if (prof_session.rate_hz && prof_host.tsc_hz)
            prof_print(", %lu missed", prof_ticks_missed(recorder));
        prof_print("\n");
    }
}

static void print_images(void)
{
    for (const struct prof_image *image = prof_images(); image; image = image->next) {
        struct prof_tables_summary tables = prof_tables_summarize(image->tables);
        prof_print("Image:    %s: %u symbols, %u unwind rows", image->name, tables.symbol_count,
                   tables.unwind_row_count);
        if (tables.unsupported_row_count)
            prof_print(" (%u unsupported)", tables.unsupported_row_count);
        prof_print(", %u lines\n", tables.line_count);
        if (tables.unwind_damaged || tables.lines_damaged)
            prof_print("          damaged:%s%s\n", tables.unwind_damaged ? " .eh_frame" : "",
                       tables.lines_damaged ? " .debug_line" : "");
    }
}

static void print_problem(const char *problem, const char *remedy)
{
    prof_print(PROF_YELLOW "Problem:  %s" PROF_PLAIN "\n  Remedy: %s\n", problem, remedy);
}

static void diagnose_tick(const struct port_evidence *evidence)
{
    const struct prof_timer *timer = prof_host.timer;
    if (evidence->ticks == 0 && !timer)
        print_problem("no ticks have arrived",
                      "call prof_tick in the timer's handler, and turn interrupts on");
    else if (evidence->seen == 0 && prof_session.ticks_expected > 1)
        print_problem("no ticks reached the sampled CPU",
                      "check the timer's routing, and the `cpu` given to prof_tick");
    else if (evidence->worst_missed > PROF_MANY_MISSED)
        print_problem("many ticks were missed",
                      prof_clock() == PROF_CLOCK_FAST
                          ? "plain emulation loses ticks: lower rate, or use -icount shift=3"
                          : "lower rate, check tick_hz, or tick by NMI with prof_pit_timer");

    if (!timer || !timer->is_nmi)
        print_problem("the tick cannot see code that runs with interrupts off",
                      "tick by NMI: set the port's timer to prof_pit_timer()");
    if (!timer)
        print_problem("the tick shares the scheduler's timer: work in step with it is hidden",
                      "give it a random period of its own with prof_pit_timer()");
    if (!prof_host.tsc_hz)
        print_problem("there is no clock, so missed ticks go unnoticed",
                      "set the port's tsc_hz, for example to prof_pit_measure_tsc()");
}

static void diagnose_samples(const struct port_evidence *evidence)
{
    if (!prof_images())
        print_problem("there are no symbols, so addresses print as hex",
                      "use prof_load_multiboot2, prof_load_elf or tickprof embed");
    else if (evidence->unnamed * 10 > evidence->busy)
        print_problem("many samples have no symbol",
                      "attach every image, unstripped, with the bias at which it runs");

    if (evidence->lacked_stack_bounds)
        print_problem("stacks do not unwind: the tick gets no stack bounds",
                      "give prof_tick stack_low and stack_high");
    else if (evidence->lost * 10 > evidence->busy)
        print_problem("many stacks do not unwind",
                      "keep .eh_frame or use -fno-omit-frame-pointer; start tasks with rbp 0");

    if (evidence->seen > 0 && !evidence->knows_tasks)
        print_problem("idle is not told from tasks", "give prof_tick task_name and idle");
}

enum prof_status prof_report_status(void)
{
    enum prof_status status = prof_lock_and_pause();
    if (status != PROF_OK)
        return status;

    struct port_evidence evidence = {0};
    gather_evidence(&evidence);
    print_profile_settings();
    print_array_use();
    print_images();
    prof_print_clock_line();
    diagnose_tick(&evidence);
    diagnose_samples(&evidence);

    prof_resume_and_unlock();
    return PROF_OK;
}
