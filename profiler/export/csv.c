/* profile.csv: one row a function, hottest first, and idle last. */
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
                                  const struct prof_function_ns *times)
{
    bool is_idle = function == tally->idle_function;
    bool knows_total = tally->profile->depth > 0 || is_idle;
    bool knows_time = tally->duration_ns > 0;

    prof_put_csv_field(out, function->name);
    prof_put_string(out, ",");
    prof_put_csv_field(out, prof_function_module(function));
    write_figure(out, true, function->self);
    write_figure(out, knows_total, function->total.weight);
    write_figure(out, knows_time, times[function->index].self);
    write_figure(out, knows_total && knows_time, times[function->index].total.weight);
    prof_put_string(out, "\n");
}

enum prof_status prof_export_csv(struct prof_tally *tally, struct prof_sink *out,
                                 const void *options)
{
    (void)options;
    size_t count = 0;
    const struct prof_ranked *ranked = prof_rank_functions(tally, false, &count);
    const struct prof_function_ns *times = prof_time_functions(tally);
    if (!ranked || !times)
        return PROF_ERROR_MEMORY;

    prof_put_string(out, "function,module,self_samples,total_samples,self_ns,total_ns\n");
    for (size_t i = 0; i < count && !prof_cancelled(out); i++)
        write_function_record(out, tally, ranked[i].item, times);
    if (tally->idle_function)
        write_function_record(out, tally, tally->idle_function, times);
    return PROF_OK;
}
