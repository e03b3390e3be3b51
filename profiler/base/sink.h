/* A sink takes text or bytes: it is the console, a panel on it, or a file.
 *
 * Formats are printf's, for d u x X c s %, the flags - and 0, a width, a precision for s, * and
 * the sizes l, ll and z. Two things differ:
 *   - %s and %c print users' text as text: control bytes and broken UTF-8 become \xNN,
 *     and a width counts characters.
 *   - The styles below, written in the format itself, are dropped unless the sink has colour. */
#ifndef PROF_BASE_SINK_H
#define PROF_BASE_SINK_H

#include "profiler/base/compiler.h"
#include "profiler/base/text.h"

#include <stdarg.h>

#define PROF_PLAIN "\033[0m"
#define PROF_BOLD "\033[1m"
#define PROF_DIM "\033[90m"
#define PROF_RED "\033[91m"
#define PROF_GREEN "\033[32m"
#define PROF_YELLOW "\033[33m"
#define PROF_BLUE "\033[94m"
#define PROF_CYAN "\033[36m"

/* Starts an error that is written in several pieces. */
#define PROF_ERROR_PREFIX PROF_RED "ERROR: " PROF_PLAIN

/* A sink with state of its own has this as its first member. Only `write` is required. */
struct prof_sink {
    void (*write)(struct prof_sink *sink, const char *bytes, size_t count);
    void (*size)(uint32_t *columns, uint32_t *rows);
    bool (*cancelled)(const struct prof_sink *sink);
    bool color;
    bool keeps_names_whole; /* a row may then be longer than the sink is wide */
};

/* Of a sink that does not know its size, 80 and 24. */
uint32_t prof_columns(const struct prof_sink *sink);
uint32_t prof_rows(const struct prof_sink *sink);

/* What a line has left beside `used` columns. */
uint32_t prof_columns_beside(const struct prof_sink *sink, uint64_t used);

/* True once the user has asked for the output to end. */
bool prof_cancelled(const struct prof_sink *sink);

/* These two write their bytes as they are, so they are not for users' text. */
PROF_INLINE void prof_put_bytes(struct prof_sink *sink, const void *bytes, size_t count)
{
    sink->write(sink, bytes, count);
}

PROF_INLINE void prof_put_string(struct prof_sink *sink, const char *string)
{
    sink->write(sink, string, prof_text_of(string).length);
}

/* A line of the console reaches `write` in one piece. */
void prof_put(struct prof_sink *sink, const char *format, ...) PROF_FORMAT(2);
/* The same between two texts of ours, which may hold styles. */
void prof_put_between(struct prof_sink *sink, const char *before, const char *format,
                      va_list arguments, const char *after);

/* Writes "ERROR: ", the message and a newline. Returns `status`. */
enum prof_status prof_put_error(struct prof_sink *sink, enum prof_status status, const char *format,
                                ...) PROF_FORMAT(3);
enum prof_status prof_put_invalid_cpu(struct prof_sink *sink, const char *command, uint32_t count);
/* Writes one line that warns of what would mislead. */
void prof_put_note(struct prof_sink *sink, const char *format, ...) PROF_FORMAT(2);
#define PROF_NOTE_START PROF_YELLOW "Note: "
#define PROF_MESSAGE_END PROF_PLAIN "\n"

/* Writes one of the styles above, chosen at run time. */
void prof_put_style(struct prof_sink *sink, const char *style);

/* The style for a share: red when hot, yellow when warm, else plain. */
const char *prof_heat_style(uint64_t part, uint64_t whole);

/* Writes as much of a user's text as fits, and returns the columns that it took. */
uint32_t prof_put_text(struct prof_sink *sink, struct prof_text text, uint32_t max_columns);
/* Writes a user's text in exactly `columns`: padded, or cut and ended with "~". */
void prof_put_fitted(struct prof_sink *sink, const char *text, uint32_t columns);
void prof_put_repeated(struct prof_sink *sink, const char *piece, uint32_t count);
/* Writes part/whole as a bar of exactly `columns`. */
void prof_put_bar(struct prof_sink *sink, uint64_t part, uint64_t whole, uint32_t columns);

/* Writes " Did you mean a, b or c?", or nothing if no name came near. */
void prof_put_nearest(struct prof_sink *sink, const struct prof_nearest *nearest);

/* The columns that %s takes for this text. */
uint32_t prof_text_columns(struct prof_text text);
#define prof_string_columns(string) prof_text_columns(prof_text_of(string))

/* Formats into `size` bytes, cutting what does not fit. Returns `to`. */
char *prof_format_string(char *to, size_t size, const char *format, ...) PROF_FORMAT(3);

/* A number as text, for %s. It lives to the end of the expression that made it. */
struct prof_number {
    char text[24];
};

/* value / 10^decimals, as in "12.34". */
struct prof_number prof_decimal(uint64_t value, uint32_t decimals);

/* part/whole in percent, rounded to two decimals and with no sign. */
struct prof_number prof_percent(uint64_t part, uint64_t whole);

#endif
