/* What the launcher tells its user: errors, notes and progress on standard error, and a status. */
#ifndef HOST_MESSAGE_H
#define HOST_MESSAGE_H

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

/* The launcher's own statuses are high, so that a module's usual ones pass through. */
enum exit_status {
    STATUS_OK = 0,
    STATUS_SCRIPT_ERROR = 1,
    STATUS_MODULE_FAILED = 120, /* with a status that cannot be passed on as it is */
    STATUS_REGRESSION = 121,
    STATUS_USAGE = 122,
    STATUS_CRASH = 123,
    STATUS_TIMEOUT = 124,
    STATUS_FAILURE = 125, /* the launcher could not do its job */
    STATUS_SIGNAL = 128,  /* plus the signal's number */
    STATUS_INTERRUPTED = 130
};

#define COLOR_RED "\033[1;31m"
#define COLOR_GREEN "\033[32m"
#define COLOR_PLAIN "\033[0m"

/* True for a terminal that understands escape sequences. */
bool is_capable_terminal(int descriptor);

/* True for such a terminal, unless NO_COLOR is set. */
bool wants_color(int descriptor);

/* True if the environment variable is set and not empty. */
bool is_set(const char *variable);

/* Each adds the newline, and shows control characters in the text as '?'. */
G_GNUC_PRINTF(1, 2) void print_note(const char *format, ...);
G_GNUC_PRINTF(1, 2) void print_error(const char *format, ...);
#define fail(status, ...) (print_error(__VA_ARGS__), exit(status))

/* Only a terminal shows progress. Clear it before anything else is printed there. */
G_GNUC_PRINTF(1, 2) void progress_show(const char *format, ...);
void progress_clear(void);

/* The same in the window's title, which is put back when the program ends. */
G_GNUC_PRINTF(1, 2) void progress_show_in_title(const char *format, ...);

/* Says that --timeout or Ctrl-C stopped the work, if that is the status. */
void print_stop(int status, double timeout_seconds);

#endif
