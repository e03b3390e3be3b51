/* The exports of the samples. Each is a view whose sink is the file, and takes no options. */
#ifndef PROF_EXPORT_EXPORT_H
#define PROF_EXPORT_EXPORT_H

#include "profiler/profile/recording.h"
#include "profiler/profile/weights.h"

/* The CSV needs a tally `by_symbol`. */
prof_view prof_export_folded, prof_export_pprof, prof_export_svg, prof_export_csv,
    prof_export_trace;

/* The trace of a weighted kind. */
enum prof_status prof_trace_weights(const struct prof_tally *tally, struct prof_sink *out);

void prof_put_svg_script(struct prof_sink *out);

/* What the console should say of a trace. */
void prof_put_trace_notes(struct prof_sink *out, const struct prof_tally *tally);

/* The samples of one CPU and task that have the same pcs, as one. */
struct prof_distinct_stack {
    struct prof_hash_entry entry;
    struct prof_distinct_stack *next;
    const struct prof_sample *sample; /* one of the samples */
    uint32_t cpu;
    uint64_t samples; /* of a weighted kind, its events */
    uint64_t weight;
};

/* A tally's first; the rest follow through `next`. NULL if scratch memory has run out. */
const struct prof_distinct_stack *prof_distinct_stacks(const struct prof_tally *tally);

#endif
