/* sscanf, on strtol and strtod. glibc's headers rename it, so it has a name of its own here. */
#include "kernel/libc/format.h"
#include "kernel/libc/libc.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NUMBER_LENGTH 511

struct field {
    size_t width, bytes;
    char letter;
    bool members[UCHAR_MAX + 1]; /* the bytes that %c, %s and %[ take */
    void *to;                    /* NULL after a * */
};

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

static size_t scan_text(const char *input, const struct field *field)
{
    size_t length = 0;
    while (length < field->width && input[length] &&
           (field->letter == '[' ? field->members[(uint8_t)input[length]]
                                 : field->letter == 'c' || !isspace(input[length])))
        length++;
    if (field->to && length) {
        char *end = mempcpy(field->to, input, length);
        if (field->letter != 'c')
            *end = '\0';
    }
    return length;
}

static size_t scan_float(const char *text, const struct field *field)
{
    char *end;
    long double widest = strtold(text, &end);
    if (!field->to || end == text)
        return (size_t)(end - text);
    if (field->bytes == sizeof(long double))
        *(long double *)field->to = widest;
    else if (field->bytes == sizeof(double))
        *(double *)field->to = strtod(text, NULL);
    else
        *(float *)field->to = strtof(text, NULL);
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

/* Returns how many bytes it took: 0 if the input does not match. */
static size_t scan(const char *input, const struct field *field)
{
    if (strchr("cs[", field->letter))
        return scan_text(input, field);
    char text[MAX_NUMBER_LENGTH + 1];
    size_t limit = field->width < MAX_NUMBER_LENGTH ? field->width : MAX_NUMBER_LENGTH;
    *(char *)mempcpy(text, input, strnlen(input, limit)) = '\0';
    if (strchr("aefgAEFG", field->letter))
        return scan_float(text, field);
    if (strchr("xXp", field->letter))
        return scan_integer(text, field, 16);
    if (strchr("du", field->letter))
        return scan_integer(text, field, 10);
    return strchr("io", field->letter) ? scan_integer(text, field, field->letter == 'o' ? 8 : 0)
                                       : 0;
}

/* Takes one directive of the format. False if the input does not match it. */
static bool match(const char *start, const char **input, const char **format, va_list *arguments,
                  int *stored)
{
    char directive = *(*format)++;
    bool is_percent = directive == '%' && **format == '%';
    if (isspace(directive) || is_percent)
        *input = parse_skip_spaces(*input);
    if (isspace(directive))
        return true;
    if (directive != '%' || is_percent) {
        bool same = **input == directive;
        *format += is_percent;
        *input += same;
        return same;
    }
    struct field field;
    *format = read_field(*format, &field, arguments);
    if (field.letter == 'n' && field.to)
        format_store_integer(field.to, field.bytes, (uint64_t)(*input - start));
    if (field.letter == 'n' || field.letter == '\0')
        return field.letter == 'n';
    if (field.letter != 'c' && field.letter != '[')
        *input = parse_skip_spaces(*input);
    size_t length = scan(*input, &field);
    *input += length;
    *stored += length && field.to;
    return length > 0;
}

int libc_vsscanf(const char *text, const char *format, va_list arguments)
{
    va_list rest;
    va_copy(rest, arguments);
    const char *input = text;
    int stored = 0;
    bool matched = true;
    while (*format && matched)
        matched = match(text, &input, &format, &rest, &stored);
    va_end(rest);
    return !matched && stored == 0 && !*input ? EOF : stored;
}

int libc_sscanf(const char *text, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(libc_vsscanf, text, format);
}
