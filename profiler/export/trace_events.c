/* Each event follows an earlier one, which is why it opens with a comma. */
#include "profiler/export/names.h"
#include "profiler/export/trace.h"

static void write_naming_event(const struct prof_track *track, const char *kind, const char *name)
{
    prof_stream_print(track->stream,
                      ",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"ts\":0,\"name\":\"%s\","
                      "\"args\":{\"name\":\"",
                      track->group, track->number, kind);
    prof_stream_name(track->stream, name, PROF_SYNTAX_JSON);
    prof_stream_put(track->stream, "\"}}");
}

void prof_trace_name_group(const struct prof_track *track, const char *name)
{
    write_naming_event(track, "process_name", name);
}

void prof_trace_name_track(const struct prof_track *track, const char *name)
{
    write_naming_event(track, "thread_name", name);
}

static struct prof_number trace_microseconds(uint64_t ns)
{
    return ns % 1000 ? prof_decimal(ns, 3) : prof_decimal(ns / 1000, 0);
}

void prof_trace_span(const struct prof_track *track, const char *name, uint64_t start_ns,
                     uint64_t end_ns)
{
    prof_stream_print(track->stream,
                      ",\n{\"ph\":\"X\",\"pid\":%u,\"tid\":%u,\"ts\":%s,\"dur\":%s,\"name\":\"",
                      track->group, track->number, trace_microseconds(start_ns).text,
                      trace_microseconds(end_ns - start_ns).text);
    prof_stream_name(track->stream, name, PROF_SYNTAX_JSON);
    prof_stream_put(track->stream, "\"}");
}
