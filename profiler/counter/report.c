/* Prints the setting and a command's counts. Whatever shows a count ends with its source. */
#include "profiler/counter/ratios.h"
#include "profiler/sample/session.h"
#include "profiler/section/moment.h"

static void print_counter_source(void)
{
    if (!prof_counters.counted) {
        prof_print("Source: none, so only cycles are counted, by the clock.\n");
        prof_note("For events, boot with `tickprof boot --counters` or `make run COUNTERS=1`,\n"
                  "or on a CPU that has counters of its own, as under --mode kvm.");
        return;
    }
    prof_print("Source: %s.\n", prof_host.counters->name);
    if (prof_counters.cycles_are_clock)
        prof_print("Cycles are the clock's, since no counter is left for them.\n");
    else if (prof_host.counters->is_simulated)
        prof_print("Cycles are the model's%s.\n",
                   prof_counters.preset == PROF_PRESET_BRANCH
                       ? ". Direct jumps, calls and returns are not branches"
                       : ", one an instruction plus stalls, and not the clock's");
}

void prof_counters_print_setting(void)
{
    if (!prof_counting) {
        prof_print("Counters are off. Choose icache, dcache, cache, branch or stalls.\n");
        return;
    }
    prof_print("Every section counts the events of %s, and Sections shows them:\n",
               prof_preset_names[prof_counters.preset]);
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
        prof_print("  %s%s\n", prof_counter_name(counter),
                   prof_counter_works(counter) ? "" : " n/a");
    print_counter_source();
}

static void print_command_counts(struct prof_text command, const uint64_t events[PROF_COUNTERS])
{
    prof_print(PROF_BOLD "Events of %.*s" PROF_PLAIN "\n", PROF_TEXT_ARGS(command));
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++) {
        prof_print("  %-20s %15s", prof_counter_name(counter),
                   prof_count_text(events, counter).text);
        if (counter != PROF_CYCLES_COUNTER && prof_counter_works(counter))
            prof_print(" %10s %s", prof_ratio_text(events, counter).text,
                       prof_ratio_of(counter).phrase);
        prof_print("\n");
    }
}

void prof_counters_print_command(struct prof_text command, const struct prof_task_reading *before)
{
    struct prof_task_reading after;
    prof_counters_read_task(&after);
    if (after.generation != before->generation || after.counts.wraps != before->counts.wraps) {
        prof_note("The command has no counts: %s.",
                  after.generation != before->generation
                      ? "the preset was changed while it ran"
                      : "a counter may have wrapped twice between readings");
        return;
    }
    uint64_t *events = after.counts.events;
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
        events[counter] = prof_own_time(before->counts.events[counter], events[counter]);
    bool is_paused = prof_lock_and_pause() == PROF_OK; /* a profile around it stays clean */
    print_command_counts(command, events);
    prof_counters_print_footer(after.counts.sampled_stretches != before->counts.sampled_stretches);
    if (is_paused)
        prof_resume_and_unlock();
}

void prof_counters_print_footer(bool has_ticks)
{
    print_counter_source();
    if (has_ticks)
        prof_note("Sampling was on, and the events of its ticks are in these counts.");
}
