#include "profiler/base/port.h"

static void write_to_console(struct prof_sink *sink, const char *bytes, size_t count)
{
    (void)sink;
    if (prof_port.write)
        prof_port.write(bytes, count);
}

static bool console_cancelled(const struct prof_sink *sink)
{
    (void)sink;
    return prof_port.cancelled && prof_port.cancelled();
}

struct prof_port prof_port;
struct prof_arena prof_block;
struct prof_sink prof_console = {.write = write_to_console, .cancelled = console_cancelled};

void prof_set_port(const struct prof_port *port)
{
    prof_port = *port;
    prof_port.cpu_count += port->cpu_count == 0;
    prof_arena_init(&prof_block, port->memory, port->memory_size);
    prof_console.size = port->console_size;
    prof_console.color = port->color;
}

void prof_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    prof_put_between(&prof_console, PROF_NOTE_START, format, arguments, PROF_MESSAGE_END);
    va_end(arguments);
}
