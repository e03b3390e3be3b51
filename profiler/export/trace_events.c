/* The events of trace.h. */
#include "profiler/export/escape.h"
#include "profiler/export/trace.h"

void prof_trace_name(const struct prof_track *track, const char *kind, const char *name)
{
    prof_put(track->out,
             "{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"ts\":0,\"name\":\"%s\","
             "\"args\":{\"name\":\"",
             track->group, track->number, kind);
    prof_put_name(track->out, name, PROF_SYNTAX_JSON);
    prof_put_string(track->out, "\"}}");
}

/* A trace has millions of spans, so they bypass the formatter. These three write backwards from
 * `end`, and return the start. */
PROF_INLINE char *prepend_text(char *end, const char *text, size_t length)
{
    return __builtin_memcpy(end - length, text, length);
}

static char *prepend_number(char *end, uint64_t value, uint32_t least_digits)
{
    for (uint32_t digits = 0; value || digits < least_digits; digits++, value /= 10)
        *--end = (char)('0' + value % 10);
    return end;
}

static char *prepend_microseconds(char *end, uint64_t ns)
{
    if (ns % 1000)
        end = prepend_text(prepend_number(end, ns % 1000, 3), ".", 1);
    return prepend_number(end, ns / 1000, 1);
}

#define PROF_PREPEND(end, literal) prepend_text((end), (literal), sizeof(literal) - 1)

void prof_trace_span(const struct prof_track *track, const char *name, uint64_t start_ns,
                     uint64_t end_ns)
{
    char text[128];
    char *start = PROF_PREPEND(text + sizeof text, ",\"name\":\"");
    start = PROF_PREPEND(prepend_microseconds(start, end_ns - start_ns), ",\"dur\":");
    start = PROF_PREPEND(prepend_microseconds(start, start_ns), ",\"ts\":");
    start = PROF_PREPEND(prepend_number(start, track->number, 1), ",\"tid\":");
    start = PROF_PREPEND(prepend_number(start, track->group, 1), ",\n{\"ph\":\"X\",\"pid\":");
    prof_put_bytes(track->out, start, (size_t)(text + sizeof text - start));
    prof_put_name(track->out, name, PROF_SYNTAX_JSON);
    prof_put_bytes(track->out, "\"}", 2);
}

void prof_trace_warnings(struct prof_sink *out, const struct prof_warnings *warnings)
{
    for (enum prof_warning warning = 0; warning < PROF_WARNINGS; warning++) {
        prof_put_string(out, warnings->texts[warning][0] ? ". Warning: " : "");
        prof_put_name(out, warnings->texts[warning], PROF_SYNTAX_JSON);
    }
}
