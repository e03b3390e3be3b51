#include "profiler/base/text.h"

struct prof_text prof_text_of(const char *string)
{
    /* Volatile, or the compiler turns the loop into a call of strlen, which is not ours to call. */
    const volatile char *end = string;
    while (*end)
        end++;
    return (struct prof_text){string, (size_t)(end - string)};
}

static char lower_case(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool prof_same_letter(char left, char right)
{
    return lower_case(left) == lower_case(right);
}

bool prof_text_is(struct prof_text text, const char *string)
{
    size_t at = 0;
    while (at < text.length && string[at] && text.bytes[at] == string[at])
        at++;
    return at == text.length && !string[at];
}

bool prof_text_starts_with(struct prof_text text, const char *prefix)
{
    size_t length = prof_text_of(prefix).length;
    return length <= text.length && prof_text_is((struct prof_text){text.bytes, length}, prefix);
}

bool prof_text_is_any_case(struct prof_text text, const char *string)
{
    size_t at = 0;
    while (at < text.length && string[at] && prof_same_letter(text.bytes[at], string[at]))
        at++;
    return at == text.length && !string[at];
}

bool prof_string_equal(const char *left, const char *right)
{
    return prof_text_is(prof_text_of(left), right);
}

uint64_t prof_hash_text(uint64_t hash, struct prof_text text)
{
    for (size_t at = 0; at < text.length; at++)
        hash = (hash ^ (uint8_t)text.bytes[at]) * 0x100000001B3U;
    return hash;
}

uint64_t prof_string_hash(const char *string)
{
    return prof_hash_text(PROF_HASH_START, prof_text_of(string));
}

static bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xC0) == 0x80;
}

void prof_string_copy(char *to, size_t size, const char *from)
{
    size_t length = 0;
    for (; length + 1 < size && from[length]; length++)
        to[length] = from[length];
    while (length > 0 && continues_character(from[length]))
        length--;
    to[length] = '\0';
}

size_t prof_character_length(struct prof_text text)
{
    if (text.length == 0)
        return 0;
    uint8_t first = (uint8_t)text.bytes[0];
    if (first < 0x80)
        return 1;
    size_t length = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
    if (first < 0xC2 || first > 0xF4 || length > text.length)
        return 0;

    uint32_t code = first & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!continues_character(text.bytes[i]))
            return 0;
        code = code << 6 | ((uint8_t)text.bytes[i] & 0x3F);
    }
    bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return overlong || surrogate || code > 0x10FFFF ? 0 : length;
}

bool prof_text_to_number(struct prof_text text, uint64_t *number)
{
    bool hexadecimal = text.length > 2 && text.bytes[0] == '0' && lower_case(text.bytes[1]) == 'x';
    uint64_t base = hexadecimal ? 16 : 10;
    uint64_t value = 0;
    for (size_t at = hexadecimal ? 2 : 0; at < text.length; at++) {
        char letter = lower_case(text.bytes[at]);
        uint64_t digit = base;
        if (letter >= '0' && letter <= '9')
            digit = (uint64_t)(letter - '0');
        else if (letter >= 'a')
            digit = (uint64_t)(letter - 'a') + 10;
        if (digit >= base || __builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *number = value;
    return text.length > 0;
}
