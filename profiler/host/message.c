/* Errors, notes and progress. */
#include "profiler/host/message.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MESSAGE_SIZE = 8192,
    PROGRESS_SIZE = 80
};

static bool progress_is_shown;

bool is_capable_terminal(int descriptor)
{
    const char *kind = getenv("TERM");
    return isatty(descriptor) && !(kind && strcmp(kind, "dumb") == 0);
}

bool wants_color(int descriptor)
{
    const char *no_color = getenv("NO_COLOR");
    return is_capable_terminal(descriptor) && !(no_color && *no_color);
}

static void format_plainly(char *text, size_t size, const char *format, va_list arguments)
{
    vsnprintf(text, size, format, arguments);
    for (; *text; text++)
        if (iscntrl((unsigned char)*text) && *text != '\n')
            *text = '?';
}

static void print_line(const char *prefix, const char *format, va_list arguments)
{
    char text[MESSAGE_SIZE];
    format_plainly(text, sizeof text, format, arguments);
    progress_clear();
    fflush(stdout);
    fprintf(stderr, "%s%s\n", prefix, text);
}

static const char *error_prefix(void)
{
    return wants_color(STDERR_FILENO) ? COLOR_RED "ERROR: " COLOR_PLAIN : "ERROR: ";
}

void print_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

void print_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(error_prefix(), format, arguments);
    va_end(arguments);
}

void fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(error_prefix(), format, arguments);
    va_end(arguments);
    exit(status);
}

void progress_show(const char *format, ...)
{
    if (!is_capable_terminal(STDERR_FILENO))
        return;
    char text[PROGRESS_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_plainly(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\r%s\033[K", text);
    progress_is_shown = true;
}

void progress_clear(void)
{
    if (progress_is_shown)
        fputs("\r\033[K", stderr);
    progress_is_shown = false;
}
