/* The trace of a weighted kind. Its samples have no times, so it is a flame graph: a track for each
 * task, on which each span is as long as its weight. */
#include "profiler/export/escape.h"
#include "profiler/export/export.h"
#include "profiler/export/trace.h"
#include "profiler/profile/tree.h"

#define PROF_TRACE_NS_PER_US 1000

static void write_weights_header(struct prof_sink *out, const struct prof_tally *tally)
{
    prof_put(out,
             "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%u,\"tid\":1,\"ts\":0,"
             "\"name\":\"process_name\",\"args\":{\"name\":\"Sums of ",
             PROF_TRACE_SAMPLES);
    prof_put_name(out, tally->kind->name, PROF_SYNTAX_JSON);
    if (!prof_is_in_nanoseconds(tally->kind)) {
        prof_put_string(out, ", with ");
        prof_put_name(out, tally->kind->unit, PROF_SYNTAX_JSON);
        prof_put_string(out, " for microseconds");
    }
    prof_put_string(out, "; left to right is not order");
    prof_trace_warnings(out, &tally->warnings);
    prof_put_string(out, "\"}}");
}

/* In whole microseconds, as trace.h asks. */
static uint64_t trace_ns_of(const struct prof_tally *tally, uint64_t weight)
{
    uint64_t divisor = prof_is_in_nanoseconds(tally->kind) ? PROF_TRACE_NS_PER_US : 1;
    return prof_scale(weight / divisor, PROF_TRACE_NS_PER_US, 1);
}

enum prof_status prof_trace_weights(const struct prof_tally *tally, struct prof_sink *out)
{
    const struct prof_node *root =
        prof_build_tree(tally, &(struct prof_tree_options){.by_task = true});
    if (!root)
        return PROF_ERROR_MEMORY;

    write_weights_header(out, tally);
    struct prof_track track = {out, PROF_TRACE_SAMPLES, 0};
    uint64_t start = 0, task_start = 0;
    for (const struct prof_node *node = root->first_child; node && !prof_cancelled(out);
         node = prof_next_box(node, true, &start)) {
        if (node->depth == 1) {
            task_start = start;
            track.number++;
            prof_put_string(out, ",\n");
            prof_trace_name(&track, "thread_name", node->name);
        }
        uint64_t from = trace_ns_of(tally, start - task_start);
        uint64_t to = trace_ns_of(tally, start - task_start + node->total);
        if (to > from)
            prof_trace_span(&track, node->name, from, to);
    }
    prof_put_string(out, "\n]}\n");
    return PROF_OK;
}
