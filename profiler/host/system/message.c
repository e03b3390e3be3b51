/* Errors, notes and progress. */
#include "profiler/host/system/message.h"

static bool progress_is_shown, title_is_set;

bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

bool is_capable_terminal(int descriptor)
{
    return isatty(descriptor) && g_strcmp0(getenv("TERM"), "dumb") != 0;
}

bool wants_color(int descriptor)
{
    return is_capable_terminal(descriptor) && !is_set("NO_COLOR");
}

static char *format_printable(const char *format, va_list arguments)
{
    char *text = g_strdup_vprintf(format, arguments);
    for (char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at) && *at != '\n')
            *at = '?';
    return text;
}

static void print_line(const char *prefix, const char *format, va_list arguments)
{
    g_autofree char *text = format_printable(format, arguments);
    progress_clear();
    fflush(stdout);
    fprintf(stderr, "%s%s\n", prefix, text);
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
    print_line(wants_color(STDERR_FILENO) ? COLOR_RED "ERROR: " COLOR_PLAIN : "ERROR: ", format,
               arguments);
    va_end(arguments);
}

void progress_show(const char *format, ...)
{
    if (!is_capable_terminal(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = format_printable(format, arguments);
    va_end(arguments);
    fprintf(stderr, "\r%.79s\033[K", text); /* a line that wrapped could not be erased */
    progress_is_shown = true;
}

static void restore_title(void)
{
    fputs("\033[23;2t", stderr);
}

void progress_show_in_title(const char *format, ...)
{
    if (!is_capable_terminal(STDERR_FILENO) || g_strcmp0(getenv("TERM"), "linux") == 0)
        return; /* Linux's console would print it */
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = format_printable(format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s\033]2;tickprof: %s\a", title_is_set ? "" : "\033[22;2t", text);
    title_is_set = title_is_set || atexit(restore_title) == 0;
}

void print_stop(int status, double timeout_seconds)
{
    if (status == STATUS_TIMEOUT)
        print_error("timed out after %g s (--timeout)", timeout_seconds);
    else if (status == STATUS_INTERRUPTED)
        print_note("Interrupted.");
}

void progress_clear(void)
{
    if (progress_is_shown)
        fputs("\r\033[K", stderr);
    progress_is_shown = false;
}
