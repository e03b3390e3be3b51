/* Reads a format, and converts integers, characters and strings. */
#include "kernel/libc/format.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <wchar.h>

void sink_write(struct sink *sink, const char *bytes, size_t count)
{
    sink->total += count;
    if (sink->stream && count > sink->size - sink->used) {
        (void)fwrite(sink->buffer, 1, sink->used, sink->stream);
        (void)fwrite(bytes, 1, count, sink->stream);
        sink->used = 0;
        return;
    }
    if (count > sink->size - sink->used)
        count = sink->size - sink->used;
    if (count)
        memcpy(sink->buffer + sink->used, bytes, count);
    sink->used += count;
}

void sink_fill(struct sink *sink, char byte, size_t count)
{
    for (; count; count--)
        sink_write(sink, &byte, 1);
}

size_t format_open_field(struct sink *sink, const struct conversion *conversion, const char *prefix,
                         size_t length)
{
    size_t prefix_length = *prefix ? strlen(prefix) : 0;
    length += prefix_length;
    size_t padding = conversion->width > length ? conversion->width - length : 0;
    if (!conversion->left && !conversion->zeros)
        sink_fill(sink, ' ', padding);
    if (prefix_length)
        sink_write(sink, prefix, prefix_length);
    if (!conversion->left && conversion->zeros)
        sink_fill(sink, '0', padding);
    return conversion->left ? padding : 0;
}

void format_text(struct sink *sink, struct conversion conversion, const char *prefix,
                 const char *text, size_t length)
{
    conversion.zeros = false;
    size_t after = format_open_field(sink, &conversion, prefix, length);
    sink_write(sink, text, length);
    sink_fill(sink, ' ', after);
}

static size_t most_characters(struct conversion conversion)
{
    return conversion.precision == NO_PRECISION ? SIZE_MAX : (size_t)conversion.precision;
}

static void put_string(struct sink *sink, struct conversion conversion, const char *string)
{
    size_t limit = most_characters(conversion);
    if (!string)
        string = limit >= strlen("(null)") ? "(null)" : "";
    format_text(sink, conversion, "", string, strnlen(string, limit));
}

/* The "C" locale has only ASCII. */
static void put_wide_string(struct sink *sink, struct conversion conversion, const wchar_t *string)
{
    size_t length = 0;
    while (length < most_characters(conversion) && string[length])
        length++;
    conversion.zeros = false;
    size_t after = format_open_field(sink, &conversion, "", length);
    for (size_t index = 0; index < length; index++)
        sink_fill(sink, (char)(isascii(string[index]) ? string[index] : '?'), 1);
    sink_fill(sink, ' ', after);
}

static void put_integer(struct sink *sink, struct conversion conversion, uint64_t magnitude,
                        const char *prefix)
{
    char letter = (char)tolower(conversion.letter);
    uint32_t base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
    const char *alphabet = conversion.letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    char digits[sizeof(magnitude) * CHAR_BIT];
    size_t count = 0;
    for (; magnitude; magnitude /= base)
        digits[sizeof(digits) - ++count] = alphabet[magnitude % base];

    size_t length = conversion.precision == NO_PRECISION ? 1 : (size_t)conversion.precision;
    size_t least = count + (letter == 'o' && conversion.alternate);
    length = length > least ? length : least;
    conversion.zeros &= conversion.precision == NO_PRECISION;
    size_t after = format_open_field(sink, &conversion, prefix, length);
    sink_fill(sink, '0', length - count);
    sink_write(sink, digits + sizeof(digits) - count, count);
    sink_fill(sink, ' ', after);
}

static void put_signed(struct sink *sink, struct conversion conversion, uint64_t bits, size_t bytes)
{
    uint64_t sign_bit = (uint64_t)1 << (bytes * CHAR_BIT - 1);
    bool negative = bits & sign_bit;
    char sign[] = {(char)(negative ? '-' : conversion.positive_sign), '\0'};
    put_integer(sink, conversion, negative ? sign_bit * 2 - bits : bits, sign);
}

static void put_unsigned(struct sink *sink, struct conversion conversion, uint64_t value)
{
    char base_prefix[] = {'0', conversion.letter, '\0'};
    bool prefixed = conversion.alternate && value && !strchr("ou", conversion.letter);
    put_integer(sink, conversion, value, prefixed ? base_prefix : "");
}

static void put_pointer(struct sink *sink, struct conversion conversion, const void *pointer)
{
    conversion.letter = 'x';
    if (pointer)
        put_integer(sink, conversion, (uint64_t)pointer, "0x");
    else
        format_text(sink, conversion, "", "(nil)", strlen("(nil)"));
}

static uint64_t take_integer(va_list *arguments, size_t bytes)
{
    if (bytes >= sizeof(uint64_t))
        return va_arg(*arguments, uint64_t);
    return va_arg(*arguments, uint32_t) & (((uint64_t)1 << (bytes * CHAR_BIT)) - 1);
}

void format_store_integer(void *to, size_t bytes, uint64_t value)
{
    memcpy(to, &value, bytes < sizeof(value) ? bytes : sizeof(value));
}

/* False if there is no such conversion. */
static bool convert(struct sink *sink, struct conversion conversion, size_t bytes,
                    va_list *arguments)
{
    size_t integer_bytes = bytes < sizeof(uint64_t) ? bytes : sizeof(uint64_t);
    switch (conversion.letter) {
    case 'd':
    case 'i':
        put_signed(sink, conversion, take_integer(arguments, bytes), integer_bytes);
        return true;
    case 'u':
    case 'o':
    case 'x':
    case 'X':
    case 'b':
    case 'B':
        put_unsigned(sink, conversion, take_integer(arguments, bytes));
        return true;
    case 'c':
        format_text(sink, conversion, "", &(char){(char)va_arg(*arguments, int)}, 1);
        return true;
    case 's':
        if (bytes == sizeof(long))
            put_wide_string(sink, conversion, va_arg(*arguments, const wchar_t *));
        else
            put_string(sink, conversion, va_arg(*arguments, const char *));
        return true;
    case 'p':
        put_pointer(sink, conversion, va_arg(*arguments, const void *));
        return true;
    case 'm':
        put_string(sink, conversion, strerror(errno));
        return true;
    case 'n':
        format_store_integer(va_arg(*arguments, void *), bytes, sink->total);
        return true;
    case '%':
        sink_write(sink, "%", 1);
        return true;
    default:
        if (!conversion.letter || !strchr("aefgAEFG", conversion.letter))
            return false;
        format_float(sink, conversion,
                     bytes == sizeof(long double) ? va_arg(*arguments, long double)
                                                  : va_arg(*arguments, double));
        return true;
    }
}

static void read_flags(const char **at, struct conversion *conversion)
{
    for (;; ++*at) {
        if (**at == '-')
            conversion->left = true;
        else if (**at == '0')
            conversion->zeros = true;
        else if (**at == '#')
            conversion->alternate = true;
        else if (**at == '+' || **at == ' ')
            conversion->positive_sign = (char)(conversion->positive_sign == '+' ? '+' : **at);
        else if (**at != '\'')
            return;
    }
}

static int64_t read_count(const char **at, va_list *arguments)
{
    if (**at == '*') {
        ++*at;
        return va_arg(*arguments, int);
    }
    int64_t count = 0;
    for (; isdigit(**at); ++*at)
        count = count < INT_MAX / 10 ? count * 10 + (**at - '0') : INT_MAX;
    return count;
}

size_t format_read_size(const char **at)
{
    char letter = *(*at)++;
    bool doubled = (letter == 'h' || letter == 'l') && **at == letter;
    *at += doubled;
    switch (letter) {
    case 'h':
        return doubled ? sizeof(char) : sizeof(short);
    case 'l':
    case 'j':
    case 'z':
    case 't':
    case 'q':
        return sizeof(long);
    case 'L':
        return sizeof(long double);
    default:
        --*at;
        return sizeof(int);
    }
}

/* `start` is at a percent sign. Returns what follows the conversion. */
static const char *format_one(struct sink *sink, const char *start, va_list *arguments)
{
    struct conversion conversion = {.precision = NO_PRECISION};
    const char *at = start + 1;
    read_flags(&at, &conversion);
    int64_t width = read_count(&at, arguments);
    conversion.left |= width < 0;
    conversion.width = (size_t)(width < 0 ? -width : width);
    if (*at == '.') {
        at++;
        int64_t precision = read_count(&at, arguments);
        conversion.precision = precision < 0 ? NO_PRECISION : (int)precision;
    }
    size_t bytes = format_read_size(&at);
    conversion.letter = *at;
    at += *at != '\0';
    if (!convert(sink, conversion, bytes, arguments))
        sink_write(sink, start, (size_t)(at - start));
    return at;
}

void format_all(struct sink *sink, const char *format, va_list arguments)
{
    va_list rest;
    va_copy(rest, arguments);
    while (*format) {
        const char *percent = strchrnul(format, '%');
        sink_write(sink, format, (size_t)(percent - format));
        format = *percent ? format_one(sink, percent, &rest) : percent;
    }
    va_end(rest);
}
