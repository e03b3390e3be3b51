/* profile.csv: one row a function, hottest first, and idle last. */
#include "profiler/export/export.h"
#include "profiler/export/names.h"
#include "profiler/report/functions.h"
#include "profiler/report/times.h"

/* What is not known is an empty field, which no reader takes for a number. */
static void write_figure(struct prof_stream *stream, bool is_known, uint64_t figure)
{
    prof_stream_put(stream, ",");
    if (is_known)
        prof_stream_print(stream, "%lu", figure);
}

static void write_function_record(struct prof_stream *stream, const struct prof_tally *tally,
                                  const struct prof_function *function)
{
    bool is_idle = function == tally->idle_function;
    bool knows_total = prof_session.depth > 0 || is_idle;
    bool knows_time = tally->duration_ns > 0;
    const struct prof_worth *worth = is_idle ? &tally->idle_worth : &tally->busy_worth;

    prof_stream_csv_field(stream, function->name);
    prof_stream_put(stream, ",");
    prof_stream_csv_field(stream, prof_function_module(function));
    write_figure(stream, true, function->self);
    write_figure(stream, knows_total, function->total.samples);
    write_figure(stream, knows_time, prof_worth_ns(worth, function->self));
    write_figure(stream, knows_total && knows_time, prof_worth_ns(worth, function->total.samples));
    prof_stream_put(stream, "\n");
}

enum prof_status prof_export_csv(struct prof_tally *tally, const void *options)
{
    (void)options;
    size_t count = 0;
    const struct prof_ranked *ranked = prof_rank_functions(tally, false, &count);
    struct prof_stream *stream = ranked ? prof_stream_open("profile.csv") : NULL;
    if (!stream)
        return PROF_ERROR_MEMORY;

    prof_stream_put(stream, "function,module,self_samples,total_samples,self_ns,total_ns\n");
    for (size_t i = 0; i < count && !stream->cancelled; i++)
        write_function_record(stream, tally, ranked[i].item);
    if (tally->idle_function)
        write_function_record(stream, tally, tally->idle_function);
    return prof_stream_close(stream);
}
