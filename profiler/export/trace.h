/* The events of trace.json, in Chrome's trace event format.
 *
 * Perfetto and speedscope both want each track's spans properly nested, in the order of their
 * starts, and a parent before a child that starts with it. speedscope adds start and length in
 * floating point, so spans that end together are safe only in whole microseconds. And where
 * a span starts just as one of the same name ends, it nests the two, so those need a gap. */
#ifndef PROF_EXPORT_TRACE_H
#define PROF_EXPORT_TRACE_H

#include "profiler/profile/tally.h"

/* A viewer shows each as a process, and its tracks as threads. */
enum prof_trace_group {
    PROF_TRACE_SAMPLES = 1,
    PROF_TRACE_SECTIONS
};

/* Tracks count from 1: Perfetto takes thread 0 for the idle task. */
struct prof_track {
    struct prof_sink *out;
    enum prof_trace_group group;
    uint32_t number;
};

/* `kind` is "process_name" or "thread_name". Unless it is the first event, write ",\n" before it.
 */
void prof_trace_name(const struct prof_track *track, const char *kind, const char *name);

/* Times are nanoseconds since the profile started, pauses included. It writes its own comma. */
void prof_trace_span(const struct prof_track *track, const char *name, uint64_t start_ns,
                     uint64_t end_ns);

/* Adds them to a name that is being written. */
void prof_trace_warnings(struct prof_sink *out, const struct prof_warnings *warnings);

#endif
