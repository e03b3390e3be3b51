/* The formatter behind all output. sink.h gives its rules. */
#include "profiler/base/sink.h"

#include "profiler/base/numbers.h"

#define PROF_ESCAPED_COLUMNS 4 /* \xNN */

/* Collects a line with its styles, so that it reaches the sink in one piece. */
struct format_buffer {
    struct prof_sink *sink;
    uint32_t used;
    char bytes[116];
};

struct format_field {
    bool to_the_left, zero_padded, is_long;
    uint32_t width;
    size_t precision;
};

static void output_flush(struct format_buffer *output)
{
    if (output->used)
        output->sink->write(output->sink, output->bytes, output->used);
    output->used = 0;
}

static void output_byte(struct format_buffer *output, char byte)
{
    if (output->used == sizeof output->bytes)
        output_flush(output);
    output->bytes[output->used++] = byte;
}

/* The bytes of the first character, or 0 if a terminal might act on it or choke. */
static size_t printable_length(struct prof_text text)
{
    uint8_t first = (uint8_t)text.bytes[0];
    if (first < 0x80)
        return first >= ' ' && first != 0x7F;
    size_t length = prof_character_length(text);
    bool is_c1_control = length == 2 && first == 0xC2 && (uint8_t)text.bytes[1] < 0xA0;
    return is_c1_control ? 0 : length;
}

/* With no output, it only counts the columns. */
static uint32_t output_text(struct format_buffer *output, struct prof_text text,
                            uint32_t max_columns)
{
    uint32_t columns = 0;
    while (text.length > 0) {
        size_t length = printable_length(text);
        uint32_t needed = length ? 1 : PROF_ESCAPED_COLUMNS;
        if (needed > max_columns - columns)
            break;
        columns += needed;
        if (output && length == 0) {
            output_byte(output, '\\');
            output_byte(output, 'x');
            output_byte(output, "0123456789abcdef"[(uint8_t)text.bytes[0] >> 4]);
            output_byte(output, "0123456789abcdef"[text.bytes[0] & 15]);
        }
        for (size_t i = 0; output && i < length; i++)
            output_byte(output, text.bytes[i]);
        length += length == 0;
        text.bytes += length;
        text.length -= length;
    }
    return columns;
}

uint32_t prof_text_columns(struct prof_text text)
{
    return output_text(NULL, text, UINT32_MAX);
}

uint32_t prof_put_text(struct prof_sink *sink, struct prof_text text, uint32_t max_columns)
{
    struct format_buffer output = {.sink = sink};
    uint32_t columns = output_text(&output, text, max_columns);
    output_flush(&output);
    return columns;
}

static void output_field(struct format_buffer *output, const struct format_field *field,
                         struct prof_text text)
{
    uint64_t padding =
        field->width ? prof_sub_saturating(field->width, prof_text_columns(text)) : 0;
    if (field->zero_padded && text.length > 0 && text.bytes[0] == '-') {
        output_byte(output, *text.bytes++);
        text.length--;
    }
    for (; !field->to_the_left && padding > 0; padding--)
        output_byte(output, field->zero_padded ? '0' : ' ');
    output_text(output, text, UINT32_MAX);
    for (; padding > 0; padding--)
        output_byte(output, ' ');
}

static size_t read_field_number(const char **format, va_list *arguments)
{
    if (**format == '*') {
        ++*format;
        int given = va_arg(*arguments, int);
        return given < 0 ? 0 : (size_t)given;
    }
    size_t number = 0;
    for (; **format >= '0' && **format <= '9'; ++*format)
        number = number * 10 + (size_t)(**format - '0');
    return number;
}

static const char *read_field(const char *format, va_list *arguments, struct format_field *field)
{
    *field = (struct format_field){.precision = SIZE_MAX};
    for (; *format == '-' || *format == '0'; format++)
        *(*format == '-' ? &field->to_the_left : &field->zero_padded) = true;
    field->width = (uint32_t)read_field_number(&format, arguments);
    if (*format == '.') {
        format++;
        field->precision = read_field_number(&format, arguments);
    }
    for (; *format == 'l' || *format == 'z'; format++)
        field->is_long = true;
    return format;
}

/* Writes the digits backwards from `end`, and returns the first. */
static char *integer_digits(char *end, char conversion, bool is_long, va_list *arguments)
{
    uint64_t value = is_long ? va_arg(*arguments, uint64_t) : va_arg(*arguments, uint32_t);
    bool negative = conversion == 'd' && (is_long ? (int64_t)value < 0 : (int32_t)value < 0);
    if (negative)
        value = is_long ? -value : (uint32_t)-value;

    uint64_t base = conversion == 'x' || conversion == 'X' ? 16 : 10;
    do {
        uint64_t digit = value % base;
        *--end = (char)(digit < 10 ? '0' + digit : (conversion == 'x' ? 'a' : 'A') + digit - 10);
        value /= base;
    } while (value);
    if (negative)
        *--end = '-';
    return end;
}

static const char *output_conversion(struct format_buffer *output, const char *format,
                                     va_list *arguments)
{
    struct format_field field;
    char digits[24];
    struct prof_text text = {digits, 1};

    format = read_field(format, arguments, &field);
    if (*format == 's') {
        text = (struct prof_text){va_arg(*arguments, const char *), 0};
        while (text.length < field.precision && text.bytes[text.length])
            text.length++;
    } else if (*format == 'c' || *format == '%') {
        digits[0] = (char)(*format == 'c' ? va_arg(*arguments, int) : '%');
    } else {
        text.bytes = integer_digits(digits + sizeof digits, *format, field.is_long, arguments);
        text.length = (size_t)(digits + sizeof digits - text.bytes);
    }
    output_field(output, &field, text);
    return format + 1;
}

/* The length of the style that starts `format`, or 0: cursor movements are not styles. */
static size_t style_length(const char *format)
{
    if (format[0] != '\033' || format[1] != '[')
        return 0;
    size_t length = 2;
    while (format[length] == ';' || (format[length] >= '0' && format[length] <= '9'))
        length++;
    return format[length] == 'm' ? length + 1 : 0;
}

static void output_format(struct format_buffer *output, const char *format, va_list arguments)
{
    va_list rest;
    va_copy(rest, arguments);
    while (*format) {
        size_t hidden = output->sink->color ? 0 : style_length(format);
        if (hidden)
            format += hidden;
        else if (*format == '%')
            format = output_conversion(output, format + 1, &rest);
        else
            output_byte(output, *format++);
    }
    va_end(rest);
}

void prof_put_between(struct prof_sink *sink, const char *before, const char *format,
                      va_list arguments, const char *after)
{
    struct format_buffer output;
    output.sink = sink;
    output.used = 0;
    output_format(&output, before, arguments);
    output_format(&output, format, arguments);
    output_format(&output, after, arguments);
    output_flush(&output);
}

struct string_sink {
    struct prof_sink sink;
    char *next;
    size_t left;
};

static void append_to_string(struct prof_sink *sink, const char *bytes, size_t count)
{
    struct string_sink *string = (struct string_sink *)sink;
    for (; count > 0 && string->left > 0; count--, string->left--)
        *string->next++ = *bytes++;
}

char *prof_format_string(char *to, size_t size, const char *format, ...)
{
    struct string_sink string = {{.write = append_to_string}, to, size - 1};
    va_list arguments;
    va_start(arguments, format);
    prof_put_between(&string.sink, "", format, arguments, "");
    va_end(arguments);
    *string.next = '\0';
    return to;
}

struct prof_number prof_decimal(uint64_t value, uint32_t decimals)
{
    struct prof_number number;
    uint32_t digits = 1;
    for (uint64_t rest = value / 10; rest; rest /= 10)
        digits++;
    uint32_t length = (uint32_t)prof_max(digits, decimals + 1) + (decimals > 0);

    number.text[length] = '\0';
    for (uint32_t from_end = 0; from_end < length; from_end++) {
        bool is_point = decimals > 0 && from_end == decimals;
        number.text[length - 1 - from_end] = (char)(is_point ? '.' : '0' + value % 10);
        if (!is_point)
            value /= 10;
    }
    return number;
}

struct prof_number prof_percent(uint64_t part, uint64_t whole)
{
    return prof_decimal(prof_scale(part, 10000, whole), 2);
}
