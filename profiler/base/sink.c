#include "profiler/base/sink.h"

#include "profiler/base/numbers.h"

static uint32_t size_of_sink(const struct prof_sink *sink, bool in_rows)
{
    uint32_t columns = 80, rows = 24;
    if (sink->size)
        sink->size(&columns, &rows);
    return in_rows ? rows : columns;
}

uint32_t prof_columns(const struct prof_sink *sink)
{
    return size_of_sink(sink, false);
}

uint32_t prof_rows(const struct prof_sink *sink)
{
    return size_of_sink(sink, true);
}

uint32_t prof_columns_beside(const struct prof_sink *sink, uint64_t used)
{
    return (uint32_t)prof_sub_saturating(prof_columns(sink), used);
}

bool prof_cancelled(const struct prof_sink *sink)
{
    return sink->cancelled && sink->cancelled(sink);
}

void prof_put(struct prof_sink *sink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    prof_put_between(sink, "", format, arguments, "");
    va_end(arguments);
}

enum prof_status prof_put_error(struct prof_sink *sink, enum prof_status status, const char *format,
                                ...)
{
    va_list arguments;
    va_start(arguments, format);
    prof_put_between(sink, PROF_RED "ERROR: ", format, arguments, PROF_MESSAGE_END);
    va_end(arguments);
    return status;
}

enum prof_status prof_put_invalid_cpu(struct prof_sink *sink, const char *command, uint32_t count)
{
    return prof_put_error(sink, PROF_ERROR_CPU, "Invalid CPU for %s: the last is %u", command,
                          count - 1);
}

void prof_put_note(struct prof_sink *sink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    prof_put_between(sink, PROF_NOTE_START, format, arguments, PROF_MESSAGE_END);
    va_end(arguments);
}

void prof_put_style(struct prof_sink *sink, const char *style)
{
    if (sink->color && *style)
        prof_put_string(sink, style);
}

const char *prof_heat_style(uint64_t part, uint64_t whole)
{
    if (part == 0 || part < whole / 50)
        return "";
    return part >= whole / 10 ? PROF_RED : PROF_YELLOW;
}
