/* Floating-point numbers from text. A long double estimate decides the rounding of a float or a
 * double, unless it lies next to a midpoint: then the midpoint's exact digits do. */
#include "kernel/libc/decimal.h"
#include "kernel/libc/libc.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EXPONENT_LIMIT 100000
#define ESTIMATE_ERROR 0x1p-56L /* relative, with a wide margin */

struct number {
    long double estimate;
    bool negative, is_hex;
    const char *digits, *digits_end; /* from the first that is not 0; a point may be among them */
    int64_t point;                   /* as in struct decimal */
};

static long double scale_by_ten(long double value, int64_t exponent)
{
    static const long double powers[] = {1e1L,   1e2L,   1e4L,   1e8L,    1e16L,   1e32L,  1e64L,
                                         1e128L, 1e256L, 1e512L, 1e1024L, 1e2048L, 1e4096L};
    for (int32_t bit = sizeof(powers) / sizeof(powers[0]) - 1; bit >= 0; bit--) {
        for (; exponent >= 1 << bit; exponent -= 1 << bit)
            value *= powers[bit];
        for (; exponent <= -(1 << bit); exponent += 1 << bit)
            value /= powers[bit];
    }
    return value;
}

static int64_t read_exponent(const char **at, char letter)
{
    if (tolower(**at) != letter)
        return 0;
    const char *digit = *at + 1;
    bool negative = parse_sign(&digit);
    int64_t exponent = 0;
    for (; isdigit(*digit); *at = ++digit)
        exponent = exponent < EXPONENT_LIMIT ? exponent * 10 + (*digit - '0') : exponent;
    return negative ? -exponent : exponent;
}

static bool starts_digits(const char *at, uint32_t base)
{
    return parse_digit(at[*at == '.']) < base;
}

/* Returns what follows the number. */
static const char *read_digits(struct number *number, const char *at, uint32_t base)
{
    uint64_t mantissa = 0;
    int64_t kept = 0;
    bool after_point = false, dropped = false;
    for (; parse_digit(*at) < base || (*at == '.' && !after_point); at++) {
        if (*at == '.') {
            after_point = true;
        } else if (*at == '0' && !number->digits) {
            number->point -= after_point;
        } else {
            number->digits = number->digits ? number->digits : at;
            number->point += !after_point;
            bool fits = mantissa <= (UINT64_MAX - (base - 1)) / base;
            mantissa = fits ? mantissa * base + parse_digit(*at) : mantissa;
            kept += fits;
            dropped |= !fits && *at != '0';
        }
    }
    number->digits_end = at;
    if (number->is_hex) {
        int64_t exponent = (number->point - kept) * 4 + read_exponent(&at, 'p');
        number->estimate = ldexpl(mantissa | dropped, (int)exponent);
    } else {
        number->point += read_exponent(&at, 'e');
        number->estimate = scale_by_ten(mantissa, number->point - kept);
    }
    return at;
}

static const char *skip_nan_payload(const char *at)
{
    if (*at != '(')
        return at;
    const char *close = at + 1;
    while (isalnum(*close) || *close == '_')
        close++;
    return *close == ')' ? close + 1 : at;
}

static struct number read_number(const char *text, char **end)
{
    const char *at = parse_skip_spaces(text);
    struct number number = {.negative = parse_sign(&at)};
    if (*at == '0' && tolower(at[1]) == 'x' && starts_digits(at + 2, 16)) {
        number.is_hex = true;
        text = read_digits(&number, at + 2, 16);
    } else if (starts_digits(at, 10)) {
        text = read_digits(&number, at, 10);
    } else if (strncasecmp(at, "inf", strlen("inf")) == 0) {
        number.estimate = INFINITY;
        text = at + strlen(strncasecmp(at, "infinity", strlen("infinity")) ? "inf" : "infinity");
    } else if (strncasecmp(at, "nan", strlen("nan")) == 0) {
        number.estimate = NAN;
        text = skip_nan_payload(at + strlen("nan"));
    } else {
        number.negative = false;
    }
    if (end)
        *end = (char *)text;
    return number;
}

/* Negative, zero or positive, as the text is below, at or above `value`. */
static int64_t compare_exactly(const struct number *number, long double value)
{
    struct decimal decimal;
    decimal_expand(&decimal, value);
    if (number->point != decimal.point)
        return number->point - decimal.point;
    int64_t index = 0;
    for (const char *at = number->digits; at < number->digits_end; at++) {
        int difference = *at == '.' ? 0 : *at - decimal_digit(&decimal, index++);
        if (difference)
            return difference;
    }
    return index < decimal.count ? -1 : 0;
}

/* The nearest value with `bits` of mantissa, in a type whose <float.h> has this MIN_EXP. */
static long double round_to(const struct number *number, int32_t bits, int32_t min_exponent)
{
    long double estimate = number->estimate;
    if (number->is_hex || !number->digits || estimate == 0 || !isfinite(estimate))
        return estimate;
    int32_t exponent = binary_of(estimate).exponent + LDBL_MANT_DIG;
    long double step = ldexpl(1, (exponent > min_exponent ? exponent : min_exponent) - bits);
    uint64_t steps = (uint64_t)(estimate / step);
    long double midpoint = (steps + 0.5L) * step;
    if (fabsl(estimate - midpoint) > estimate * ESTIMATE_ERROR)
        return estimate;
    int64_t side = compare_exactly(number, midpoint);
    return (steps + (side ? side > 0 : steps % 2)) * step;
}

static long double finish(const struct number *number, long double rounded, long double least)
{
    bool underflowed =
        rounded < least && (!number->is_hex || rounded == 0 || rounded != number->estimate);
    if (number->digits && (isinf(rounded) || underflowed))
        errno = ERANGE;
    return number->negative ? -rounded : rounded;
}

float strtof(const char *text, char **end)
{
    struct number number = read_number(text, end);
    return (float)finish(&number, (float)round_to(&number, FLT_MANT_DIG, FLT_MIN_EXP), FLT_MIN);
}

double strtod(const char *text, char **end)
{
    struct number number = read_number(text, end);
    return (double)finish(&number, (double)round_to(&number, DBL_MANT_DIG, DBL_MIN_EXP), DBL_MIN);
}

long double strtold(const char *text, char **end)
{
    struct number number = read_number(text, end);
    return finish(&number, number.estimate, LDBL_MIN);
}

double atof(const char *text)
{
    return strtod(text, NULL);
}
