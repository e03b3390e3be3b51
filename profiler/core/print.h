/* All output goes through here.
 *
 * Formats are printf's, for d u x X c s %, the flags - and 0, a width, a precision for s, * and
 * the sizes l, ll and z. Two things differ:
 *   - %s and %c print users' text as text: control bytes and broken UTF-8 become \xNN,
 *     and a width counts characters.
 *   - The styles below, written in the format itself, vanish while colour is off. */
#ifndef PROF_CORE_PRINT_H
#define PROF_CORE_PRINT_H

#include "profiler/core/text.h"
#include "profiler/include/tickprof.h"

#include <stdarg.h>

#define PROF_PLAIN "\033[0m"
#define PROF_BOLD "\033[1m"
#define PROF_DIM "\033[90m"
#define PROF_RED "\033[91m"
#define PROF_GREEN "\033[32m"
#define PROF_YELLOW "\033[33m"
#define PROF_BLUE "\033[94m"
#define PROF_CYAN "\033[36m"

#define PROF_FORMAT(at) __attribute__((format(printf, at, (at) + 1)))

void prof_print(const char *format, ...) PROF_FORMAT(1);

/* Prints "ERROR: ", the message and a newline. Returns `status`. */
enum prof_status prof_fail(enum prof_status status, const char *format, ...) PROF_FORMAT(2);

/* Prints "ERROR: " alone, for a message made of several pieces. */
void prof_print_error_prefix(void);

/* Prints one line that warns of what would mislead. */
void prof_note(const char *format, ...) PROF_FORMAT(1);

/* Formats for another destination, which gets the text in pieces and never a style. */
typedef void prof_writer(void *destination, const char *bytes, size_t count);
void prof_format(prof_writer *write, void *destination, const char *format, va_list arguments);

/* Formats into `size` bytes, cutting what does not fit. Returns `to`. */
char *prof_format_string(char *to, size_t size, const char *format, ...) PROF_FORMAT(3);

/* Prints one of the styles above, chosen at run time. */
void prof_print_style(const char *style);

/* The style for a share: red when hot, yellow when warm, else plain. */
const char *prof_heat_style(uint64_t part, uint64_t whole);

/* Prints `piece`, which is ours and not a user's, `count` times. */
void prof_print_repeated(const char *piece, uint32_t count);

/* Prints a user's text in exactly `columns`: padded, or cut and ended with "~". */
void prof_print_fitted(const char *text, uint32_t columns);

/* Prints part/whole as a bar of exactly `columns`. */
void prof_print_bar(uint64_t part, uint64_t whole, uint32_t columns);

/* The columns that %s takes for this text. */
uint32_t prof_text_columns(struct prof_text text);

uint32_t prof_console_columns(void);
uint32_t prof_console_rows(void);

/* A number as text, for %s. It lives to the end of the expression that made it. */
struct prof_number {
    char text[24];
};

/* value / 10^decimals, as in "12.34". */
struct prof_number prof_decimal(uint64_t value, uint32_t decimals);

/* part/whole in percent, rounded to two decimals and with no sign. */
struct prof_number prof_percent(uint64_t part, uint64_t whole);

#endif
