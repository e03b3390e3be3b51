/* Integers from text, and the small arithmetic of <stdlib.h>. Every 64-bit type shares these. */
#include "kernel/libc/libc.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

enum dialect {
    BEFORE_C23,
    C23 /* it reads 0b101 */
};

struct integer {
    uint64_t magnitude;
    bool negative, overflowed;
};

uint32_t parse_digit(char character)
{
    if (isdigit(character))
        return (uint32_t)(character - '0');
    return isalpha(character) ? (uint32_t)(tolower(character) - 'a' + 10) : MAX_BASE;
}

bool parse_sign(const char **at)
{
    bool negative = **at == '-';
    *at += negative || **at == '+';
    return negative;
}

const char *parse_skip_spaces(const char *at)
{
    while (isspace(*at))
        at++;
    return at;
}

static bool skip_prefix(const char **at, int asked, char letter, uint32_t base)
{
    const char *text = *at;
    bool found = (asked == 0 || asked == (int)base) && text[0] == '0' &&
                 tolower(text[1]) == letter && parse_digit(text[2]) < base;
    *at += found ? 2 : 0;
    return found;
}

static uint32_t read_base(const char **at, int asked, enum dialect dialect)
{
    if (skip_prefix(at, asked, 'x', 16))
        return 16;
    if (dialect == C23 && skip_prefix(at, asked, 'b', 2))
        return 2;
    if (asked)
        return (uint32_t)asked;
    return **at == '0' ? 8 : 10;
}

static struct integer read_integer(const char *text, char **end, int asked, enum dialect dialect)
{
    struct integer integer = {0};
    if (asked < 0 || asked == 1 || asked > MAX_BASE) {
        errno = EINVAL;
        return integer;
    }
    const char *at = parse_skip_spaces(text);
    integer.negative = parse_sign(&at);
    uint32_t base = read_base(&at, asked, dialect);
    for (; parse_digit(*at) < base; text = ++at)
        integer.overflowed |=
            __builtin_mul_overflow(integer.magnitude, base, &integer.magnitude) ||
            __builtin_add_overflow(integer.magnitude, parse_digit(*at), &integer.magnitude);
    if (end)
        *end = (char *)text;
    return integer;
}

static unsigned long as_unsigned(struct integer integer)
{
    if (!integer.overflowed)
        return integer.negative ? -integer.magnitude : integer.magnitude;
    errno = ERANGE;
    return ULONG_MAX;
}

static long as_signed(struct integer integer)
{
    if (!integer.overflowed && integer.magnitude <= (uint64_t)LONG_MAX + integer.negative)
        return (long)as_unsigned(integer);
    errno = ERANGE;
    return integer.negative ? LONG_MIN : LONG_MAX;
}

/* Newer glibc headers rename strtol to the C23 form, so these four have names of their own. */

long libc_strtol(const char *text, char **end, int base)
{
    return as_signed(read_integer(text, end, base, BEFORE_C23));
}

unsigned long libc_strtoul(const char *text, char **end, int base)
{
    return as_unsigned(read_integer(text, end, base, BEFORE_C23));
}

long libc_strtol_c23(const char *text, char **end, int base)
{
    return as_signed(read_integer(text, end, base, C23));
}

unsigned long libc_strtoul_c23(const char *text, char **end, int base)
{
    return as_unsigned(read_integer(text, end, base, C23));
}

long atol(const char *text)
{
    return libc_strtol(text, NULL, 10);
}

int atoi(const char *text)
{
    return (int)libc_strtol(text, NULL, 10);
}

int abs(int value)
{
    return value < 0 ? -value : value;
}

long labs(long value)
{
    return value < 0 ? -value : value;
}

div_t div(int dividend, int divisor)
{
    return (div_t){.quot = dividend / divisor, .rem = dividend % divisor};
}

ldiv_t ldiv(long dividend, long divisor)
{
    return (ldiv_t){.quot = dividend / divisor, .rem = dividend % divisor};
}

int ffsl(long bits)
{
    return __builtin_ffsl(bits);
}

int ffs(int bits)
{
    return __builtin_ffs(bits);
}
