/* The launcher's own words, on standard error: errors, notes and a line of progress. */
#ifndef HOST_MESSAGE_H
#define HOST_MESSAGE_H

#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

#define COLOR_RED "\033[1;31m"
#define COLOR_GREEN "\033[32m"
#define COLOR_PLAIN "\033[0m"

/* True for a terminal that understands escape sequences. */
bool is_capable_terminal(int descriptor);

/* True for such a terminal, unless NO_COLOR is set. */
bool wants_color(int descriptor);

/* Each adds the newline, and shows control characters in the text as '?'. */
PRINTF_LIKE(1) void print_note(const char *format, ...);
PRINTF_LIKE(1) void print_error(const char *format, ...);
PRINTF_LIKE(2) _Noreturn void fail(int status, const char *format, ...);

/* Only a terminal shows progress. Clear it before anything else is printed there. */
PRINTF_LIKE(1) void progress_show(const char *format, ...);
void progress_clear(void);

#endif
