/* Printing to the port's console. */
#include "profiler/core/print.h"

#include "profiler/core/format.h"
#include "profiler/core/library.h"

static void write_to_console(void *unused, const char *bytes, size_t count)
{
    (void)unused;
    if (prof_host.write)
        prof_host.write(bytes, count);
}

void prof_output_open_console(struct prof_output *output)
{
    prof_output_open(output, write_to_console, NULL, prof_host.color);
}

static void print_between(const char *before, const char *format, va_list arguments,
                          const char *after)
{
    struct prof_output output;
    prof_output_open_console(&output);
    prof_output_format(&output, before, arguments);
    prof_output_format(&output, format, arguments);
    prof_output_format(&output, after, arguments);
    prof_output_flush(&output);
}

void prof_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_between("", format, arguments, "");
    va_end(arguments);
}

enum prof_status prof_fail(enum prof_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_between(PROF_RED "ERROR: ", format, arguments, PROF_PLAIN "\n");
    va_end(arguments);
    return status;
}

void prof_print_error_prefix(void)
{
    prof_print(PROF_RED "ERROR: " PROF_PLAIN);
}

void prof_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_between(PROF_YELLOW "Note: ", format, arguments, PROF_PLAIN "\n");
    va_end(arguments);
}

void prof_print_style(const char *style)
{
    if (prof_host.color && *style)
        write_to_console(NULL, style, prof_text_of(style).length);
}

const char *prof_heat_style(uint64_t part, uint64_t whole)
{
    if (part == 0 || part < whole / 50)
        return "";
    return part >= whole / 10 ? PROF_RED : PROF_YELLOW;
}

struct console_extent {
    uint32_t columns, rows;
};

static struct console_extent ask_console_extent(void)
{
    struct console_extent extent = {80, 24};
    if (prof_host.console_size)
        prof_host.console_size(&extent.columns, &extent.rows);
    return extent;
}

uint32_t prof_console_columns(void)
{
    return ask_console_extent().columns;
}

uint32_t prof_console_rows(void)
{
    return ask_console_extent().rows;
}
