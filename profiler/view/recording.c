/* What only a recording has: ProfCounts, and its own lines under the other views. */
#include "profiler/profile/recording.h"

#include "profiler/view/page.h"

#if PROF_WITH_RECORDINGS

#define PROF_COUNTS_FIGURES_COLUMNS 35
#define PROF_EVENTS_COLUMNS 13

void prof_put_recorded_cpus(struct prof_sink *out, const struct prof_tally *tally)
{
    const struct prof_recording *recording = tally->profile->recording;
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++) {
        if (!tally->cpus[cpu].cpu)
            continue;
        const struct prof_recorded_cpu *recorded = &recording->cpus[cpu];
        prof_put(out, "CPU %u: %lu instructions", cpu, prof_cpu_counts(recorded).instructions);
        if (recording->host_ns)
            prof_put(out, "; halted for %s%% of %s s",
                     prof_percent(recorded->halted_ns, recording->host_ns).text,
                     prof_decimal(prof_scale(recording->host_ns, 1, 1000000), 3).text);
        prof_put(out, "\n");
    }
    if (!recording->host_ns)
        prof_put(out, PROF_DIM
                 "Halted time is unknown under -icount; --mode fast gives it." PROF_PLAIN "\n");
}

void prof_put_recording_line(struct prof_sink *out, const struct prof_recording *recording)
{
    prof_put(out, PROF_DIM "Recorded by the emulator: no time is counted%s." PROF_PLAIN "\n",
             recording->lacks_registers ? "" : ", and tasks are address spaces");
}

void prof_put_no_callers_note(struct prof_sink *out, const struct prof_recording *recording)
{
    prof_put_note(out, "%s",
                  recording->lacks_registers
                      ? "no callers: that QEMU showed no registers or memory; 9.2 and later do"
                      : "--depth 0 records no callers");
}

struct counts_table {
    const struct prof_tally *tally;
    const struct prof_exact_counts *counts; /* by each function's index */
    uint64_t all_events;
    uint32_t name_columns;
    bool has_events; /* a column of their own */
};

static void print_counts_row(struct prof_sink *out, const struct counts_table *table,
                             const struct prof_function *function)
{
    const struct prof_exact_counts *counts = &table->counts[function->index];
    prof_put_style(out, prof_heat_style(counts->events, table->all_events));
    prof_put(out, "%7s" PROF_PLAIN, prof_percent(counts->events, table->all_events).text);
    if (table->has_events)
        prof_put(out, " %*lu", PROF_EVENTS_COLUMNS - 1, counts->events);
    prof_put(out, " %14lu %10s  ", counts->instructions,
             function->image ? prof_decimal(counts->calls, 0).text : "-");
    prof_put_name_cell(out, table->tally, function, table->name_columns);
    prof_put(out, "  " PROF_CYAN "%s" PROF_PLAIN "\n", prof_function_module(function));
}

static void print_counts(struct prof_sink *out, struct counts_table *table,
                         const struct prof_ranked *ranked, size_t count, size_t shown)
{
    uint64_t left_out = table->all_events;
    uint32_t used = PROF_COUNTS_FIGURES_COLUMNS + table->has_events * PROF_EVENTS_COLUMNS;
    table->name_columns = prof_name_columns(out, ranked, shown, out->keeps_names_whole ? 0 : used);
    prof_put(out, PROF_BOLD "  Self%%%*s   Instructions      Calls  %-*s  Module" PROF_PLAIN "\n",
             table->has_events * PROF_EVENTS_COLUMNS, table->has_events ? "Events" : "",
             (int)table->name_columns, "Function");
    for (size_t i = 0; i < shown; i++) {
        const struct prof_function *function = ranked[i].item;
        print_counts_row(out, table, function);
        left_out -= table->counts[function->index].events;
    }
    if (shown < count)
        prof_put(out, PROF_DIM "and %zu more, with %s%%; top=%zu shows all" PROF_PLAIN "\n",
                 count - shown, prof_percent(left_out, table->all_events).text, count);
}

enum prof_status prof_view_counts(struct prof_tally *tally, struct prof_sink *out,
                                  const void *given)
{
    const struct prof_counts_options *options = given;
    const struct prof_recording *recording = tally->profile->recording;
    if (!recording)
        return prof_put_error(out, PROF_ERROR_UNSUPPORTED,
                              "ProfCounts: only tickprof record and run --by count exactly");
    struct counts_table table = {.tally = tally,
                                 .counts = prof_count_exactly(tally),
                                 .all_events = prof_all_events(tally),
                                 .has_events = prof_is_simulated(recording)};
    struct prof_ranked *ranked =
        prof_alloc(tally->arena, tally->function_hash.count, sizeof *ranked);
    if (!table.counts || !ranked)
        return PROF_ERROR_MEMORY;
    size_t count = 0;
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        const struct prof_exact_counts *counts = &table.counts[at->index];
        if (counts->instructions)
            ranked[count++] =
                (struct prof_ranked){~(options->by_calls ? counts->calls : counts->events), at};
    }
    if (!prof_sort(tally->arena, ranked, count))
        return PROF_ERROR_MEMORY;

    prof_put(out, PROF_BOLD "Exact counts" PROF_PLAIN ": shares of %lu %s, by symbol\n",
             table.all_events, prof_unit_of(recording).text);
    print_counts(out, &table, ranked, count, prof_min(count, options->top));
    prof_put_recorded_cpus(out, tally);
    return PROF_OK;
}

#endif
