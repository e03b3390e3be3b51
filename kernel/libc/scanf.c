/* The scanf family, on strtol and strtod. glibc's headers rename its members, so they have names of
 * their own here. */
#include "kernel/libc/format.h"
#include "kernel/libc/libc.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NUMBER_LENGTH 511

struct source {
    const char *text;
    struct reader *reader; /* in place of the text */
    size_t taken;
    bool has_run_out; /* a directive found nothing more to read */
};

struct field {
    size_t width, bytes;
    char letter;
    bool members[UCHAR_MAX + 1]; /* the bytes that %c, %s and %[ take */
    void *to;                    /* NULL after a * */
};

/* It looks no further than the first EOF. */
static inline int peek(const struct source *source, size_t ahead)
{
    if (source->reader)
        return reader_peek(source->reader, ahead);
    uint8_t byte = (uint8_t)source->text[source->taken + ahead];
    return byte ? byte : EOF;
}

/* The next byte. Its stream's feof tells if there was none. */
static inline int look(const struct source *source)
{
    int byte = peek(source, 0);
    if (byte == EOF && source->reader)
        source->reader->stream._flags |= _IO_EOF_SEEN;
    return byte;
}

static inline void take(struct source *source, size_t count)
{
    source->taken += count;
    if (source->reader)
        reader_skip(source->reader, count);
}

static void skip_spaces(struct source *source)
{
    while (isspace(look(source)))
        take(source, 1);
}

/* `at` follows the opening bracket. Returns what follows the closing one. */
static const char *read_set(const char *at, struct field *field)
{
    bool inverted = *at == '^';
    at += inverted;
    memset(field->members, inverted, sizeof(field->members));
    for (const char *first = at; *at && (*at != ']' || at == first); at++) {
        bool is_range = at[1] == '-' && at[2] && at[2] != ']';
        for (uint32_t byte = (uint8_t)*at; byte <= (uint8_t)at[is_range ? 2 : 0]; byte++)
            field->members[byte] = !inverted;
        at += is_range ? 2 : 0;
    }
    return at + (*at == ']');
}

/* `at` follows the percent sign. Returns what follows the conversion. */
static const char *read_field(const char *at, struct field *field, va_list *arguments)
{
    bool stored = *at != '*';
    at += !stored;
    for (field->width = 0; isdigit(*at); at++)
        field->width = field->width * 10 + parse_digit(*at);
    field->bytes = format_read_size(&at);
    field->letter = *at;
    field->to = stored ? va_arg(*arguments, void *) : NULL;
    if (field->width == 0)
        field->width = field->letter == 'c' ? 1 : SIZE_MAX;
    return field->letter == '[' ? read_set(at + 1, field) : at + (*at != '\0');
}

static bool belongs(const struct field *field, int byte)
{
    if (byte == EOF)
        return false;
    return field->letter == '[' ? field->members[byte] : field->letter == 'c' || !isspace(byte);
}

static bool scan_text(struct source *source, const struct field *field)
{
    char *to = field->to;
    size_t length = 0;
    for (int byte; length < field->width && belongs(field, byte = look(source)); length++) {
        if (to)
            to[length] = (char)byte;
        take(source, 1);
    }
    if (to && length && field->letter != 'c')
        to[length] = '\0';
    return length > 0;
}

static size_t scan_float(const char *text, const struct field *field)
{
    char *end;
    long double value = field->bytes == sizeof(long double) ? strtold(text, &end)
                        : field->bytes == sizeof(double)    ? strtod(text, &end)
                                                            : strtof(text, &end);
    if (!field->to || end == text)
        return (size_t)(end - text);
    if (field->bytes == sizeof(long double))
        *(long double *)field->to = value;
    else if (field->bytes == sizeof(double))
        *(double *)field->to = (double)value;
    else
        *(float *)field->to = (float)value;
    return (size_t)(end - text);
}

static size_t scan_integer(const char *text, const struct field *field, int base)
{
    char *end;
    uint64_t value = strchr("di", field->letter) ? (uint64_t)libc_strtol(text, &end, base)
                                                 : libc_strtoul(text, &end, base);
    if (field->to && end != text)
        format_store_integer(field->to, field->letter == 'p' ? sizeof(void *) : field->bytes,
                             value);
    return (size_t)(end - text);
}

/* Returns how many bytes it took: 0 if the text does not match. */
static size_t convert(const char *text, const struct field *field)
{
    switch (field->letter) {
    case 'd':
    case 'u':
        return scan_integer(text, field, 10);
    case 'x':
    case 'X':
    case 'p':
        return scan_integer(text, field, 16);
    case 'o':
        return scan_integer(text, field, 8);
    case 'i':
        return scan_integer(text, field, 0);
    default:
        return strchr("aefgAEFG", field->letter) ? scan_float(text, field) : 0;
    }
}

static bool may_be_in_number(int byte)
{
    return isalnum(byte) || (byte > ' ' && strchr("+-.()_", byte));
}

static bool scan_number(struct source *source, const struct field *field)
{
    char text[MAX_NUMBER_LENGTH + 1];
    size_t count = 0, limit = field->width < MAX_NUMBER_LENGTH ? field->width : MAX_NUMBER_LENGTH;
    for (int byte; count < limit && may_be_in_number(byte = peek(source, count)); count++)
        text[count] = (char)byte;
    text[count] = '\0';
    size_t length = convert(text, field);
    /* glibc takes the sign of what turns out to be no number, and loops rely on that to go on. */
    take(source, length ? length : *text == '-' || *text == '+');
    (void)look(source);
    return length > 0;
}

/* Takes one directive of the format. False if the input does not match it. */
static bool match(struct source *source, const char **format, va_list *arguments, int *stored)
{
    char directive = *(*format)++;
    bool is_percent = directive == '%' && **format == '%';
    if (isspace(directive) || is_percent)
        skip_spaces(source);
    if (isspace(directive))
        return true;
    if (directive != '%' || is_percent) {
        bool same = look(source) == (uint8_t)directive;
        source->has_run_out = look(source) == EOF && !same;
        *format += is_percent;
        take(source, same);
        return same;
    }
    struct field field;
    *format = read_field(*format, &field, arguments);
    if (field.letter == 'n' && field.to)
        format_store_integer(field.to, field.bytes, source->taken);
    if (field.letter == 'n' || field.letter == '\0')
        return field.letter == 'n';
    if (field.letter != 'c' && field.letter != '[')
        skip_spaces(source);
    source->has_run_out = look(source) == EOF;
    bool matched =
        strchr("cs[", field.letter) ? scan_text(source, &field) : scan_number(source, &field);
    *stored += matched && field.to;
    return matched;
}

static int scan(struct source source, const char *format, va_list arguments)
{
    va_list rest;
    va_copy(rest, arguments);
    int stored = 0;
    while (*format && match(&source, &format, &rest, &stored))
        continue;
    va_end(rest);
    return stored == 0 && source.has_run_out ? EOF : stored;
}

int libc_vsscanf(const char *text, const char *format, va_list arguments)
{
    return scan((struct source){.text = text}, format, arguments);
}

int libc_vfscanf(FILE *stream, const char *format, va_list arguments)
{
    struct reader *reader = reader_of_stream(stream);
    return reader ? scan((struct source){.reader = reader}, format, arguments) : EOF;
}

int libc_vscanf(const char *format, va_list arguments)
{
    return libc_vfscanf(libc_stdin(), format, arguments);
}

int libc_sscanf(const char *text, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(libc_vsscanf, text, format);
}

int libc_fscanf(FILE *stream, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(libc_vfscanf, stream, format);
}

int libc_scanf(const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(libc_vscanf, format);
}
