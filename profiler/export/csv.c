/* profile.csv: one row a function, hottest first, and idle last.
 * A recording adds its exact counts, which are not known by task. A weighted kind has only weights.
 */
#include "profiler/export/escape.h"
#include "profiler/export/export.h"
#include "profiler/profile/times.h"

/* What is not known is an empty field, which no reader takes for a number. */
static void write_figure(struct prof_sink *out, bool is_known, uint64_t figure)
{
    prof_put_string(out, ",");
    if (is_known)
        prof_put(out, "%lu", figure);
}

static void write_function_record(struct prof_sink *out, const struct prof_tally *tally,
                                  const struct prof_function *function,
                                  const struct prof_function_ns *times,
                                  const struct prof_exact_counts *exact)
{
    bool is_idle = function == tally->idle_function;
    bool knows_total = tally->profile->depth > 0 || is_idle;
    bool knows_time = tally->duration_ns > 0;

    prof_put_csv_field(out, function->name);
    prof_put_string(out, ",");
    prof_put_csv_field(out, prof_function_module(function));
    write_figure(out, true, function->self);
    write_figure(out, knows_total, function->total.weight);
    if (!prof_is_weighted(tally)) {
        write_figure(out, knows_time, times[function->index].self);
        write_figure(out, knows_total && knows_time, times[function->index].total.weight);
    }
    if (PROF_WITH_RECORDINGS && exact) {
        const struct prof_exact_counts *counts = &exact[function->index];
        write_figure(out, function->image != NULL && !tally->filter->task.length, counts->calls);
        write_figure(out, !tally->filter->task.length, counts->instructions);
        if (prof_is_simulated(tally->profile->recording))
            write_figure(out, !tally->filter->task.length, counts->events);
    }
    prof_put_string(out, "\n");
}

/* The event's column is its unit, as in simulated_dcache_misses. */
static void write_exact_columns(struct prof_sink *out, const struct prof_recording *recording)
{
    prof_put_string(out, ",calls,instructions");
    struct prof_unit unit = prof_unit_of(recording);
    for (char *at = unit.text; *at; at++) {
        if (*at == ' ' || *at == '-')
            *at = '_';
    }
    if (prof_is_simulated(recording))
        prof_put(out, ",%s", unit.text);
}

static void write_weight_column(struct prof_sink *out, const char *prefix,
                                const struct prof_kind *kind)
{
    char name[sizeof "total_" + sizeof kind->unit];
    size_t length = prof_text_of(prefix).length;
    __builtin_memcpy(name, prefix, length);
    prof_string_copy(name + length, sizeof kind->unit, kind->unit);
    prof_put_string(out, ",");
    prof_put_csv_field(out, name);
}

enum prof_status prof_export_csv(struct prof_tally *tally, struct prof_sink *out,
                                 const void *options)
{
    (void)options;
    const struct prof_recording *recording = prof_recording_of(tally->profile);
    const struct prof_exact_counts *exact = recording ? prof_count_exactly(tally) : NULL;
    size_t count = 0;
    const struct prof_ranked *ranked = prof_rank_functions(tally, false, &count);
    const struct prof_function_ns *times = prof_time_functions(tally);
    if (!ranked || !times || (recording && !exact))
        return PROF_ERROR_MEMORY;

    prof_put_string(out, "function,module");
    if (prof_is_weighted(tally)) {
        write_weight_column(out, "self_", tally->kind);
        write_weight_column(out, "total_", tally->kind);
    } else {
        prof_put_string(out, ",self_samples,total_samples,self_ns,total_ns");
    }
    if (recording)
        write_exact_columns(out, recording);
    prof_put_string(out, "\n");
    for (size_t i = 0; i < count && !prof_cancelled(out); i++)
        write_function_record(out, tally, ranked[i].item, times, exact);
    if (tally->idle_function)
        write_function_record(out, tally, tally->idle_function, times, exact);
    return PROF_OK;
}
