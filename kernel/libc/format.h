/* printf's formats, with glibc's results. */
#ifndef KERNEL_LIBC_FORMAT_H
#define KERNEL_LIBC_FORMAT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Text goes to `buffer`. What does not fit is dropped, unless there is a stream to drain it to. */
struct sink {
    char *buffer;
    size_t size, used;
    FILE *stream;
    size_t total;
};

#define NO_PRECISION (-1)

/* One conversion, such as %-08.3f. */
struct conversion {
    bool left, zeros, alternate;
    char positive_sign; /* '+', ' ' or 0 */
    char letter;
    size_t width;
    int precision;
};

/* The bytes of an integer argument, from a size such as hh or z at `*at`, which it steps over.
 * 16 stands for L. */
size_t format_read_size(const char **at);
void format_store_integer(void *to, size_t bytes, uint64_t value);

void sink_write(struct sink *sink, const char *bytes, size_t count);
void sink_fill(struct sink *sink, char byte, size_t count);

/* Writes what comes before a field's body of `length` bytes: spaces, the prefix, zeros.
 * Returns how many spaces must follow the body. */
size_t format_open_field(struct sink *sink, const struct conversion *conversion, const char *prefix,
                         size_t length);

/* A whole field, which is never padded with zeros. */
void format_text(struct sink *sink, struct conversion conversion, const char *prefix,
                 const char *text, size_t length);

void format_all(struct sink *sink, const char *format, va_list arguments);
void format_float(struct sink *sink, struct conversion conversion, long double value);

#endif
