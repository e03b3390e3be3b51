/* %f, %e, %g and %a. The digits are exact at any precision. */
#include "kernel/libc/format.h"

#include "kernel/libc/decimal.h"

#include <ctype.h>
#include <float.h>
#include <string.h>

#define DEFAULT_PRECISION 6
#define LEAST_FIXED_EXPONENT (-4)
#define HEX_DIGIT_BITS 4
#define FRACTION_HEX_DIGITS 16

/* Writes the digits with their point after `point` of them, and `fraction` digits after that. */
static void put_number(struct sink *sink, const struct conversion *conversion, const char *prefix,
                       const struct decimal *decimal, int64_t point, int64_t fraction,
                       const char *suffix)
{
    int64_t whole = point > 0 ? point : 1;
    bool has_point = fraction > 0 || conversion->alternate;
    size_t length = (size_t)(whole + has_point + fraction) + strlen(suffix);
    size_t after = format_open_field(sink, conversion, prefix, length);
    for (int64_t index = point - whole; index < point + fraction; index++) {
        sink_fill(sink, decimal_digit(decimal, index), 1);
        if (index == point - 1 && has_point)
            sink_fill(sink, '.', 1);
    }
    sink_write(sink, suffix, strlen(suffix));
    sink_fill(sink, ' ', after);
}

static void put_scientific(struct sink *sink, const struct conversion *conversion, const char *sign,
                           const struct decimal *decimal, int64_t fraction)
{
    char suffix[sizeof("e-2147483648")];
    (void)snprintf(suffix, sizeof(suffix), "%c%+03d", isupper(conversion->letter) ? 'E' : 'e',
                   decimal->point - 1);
    put_number(sink, conversion, sign, decimal, 1, fraction, suffix);
}

static void put_general(struct sink *sink, const struct conversion *conversion, const char *sign,
                        struct decimal *decimal, int64_t significant)
{
    decimal_round(decimal, significant);
    int64_t exponent = decimal->point - 1;
    int64_t shown = conversion->alternate ? significant : decimal->count;
    if (exponent < LEAST_FIXED_EXPONENT || exponent >= significant)
        put_scientific(sink, conversion, sign, decimal, shown - 1);
    else
        put_number(sink, conversion, sign, decimal, decimal->point,
                   shown > decimal->point ? shown - decimal->point : 0, "");
}

/* A fixed-point number with 64 bits after the point. As in glibc, a subnormal double starts 0. */
static unsigned __int128 hex_mantissa(long double value, int32_t *exponent)
{
    struct binary binary = binary_of(value);
    *exponent = binary.mantissa ? binary.exponent + LDBL_MANT_DIG - 1 : 0;
    unsigned __int128 mantissa = (unsigned __int128)binary.mantissa << 1;
    if (*exponent < DBL_MIN_EXP - 1 && (double)value == value) {
        mantissa >>= DBL_MIN_EXP - 1 - *exponent;
        *exponent = DBL_MIN_EXP - 1;
    }
    return mantissa;
}

static void put_hex(struct sink *sink, const struct conversion *conversion, const char *sign,
                    struct decimal *digits, long double value)
{
    int32_t exponent;
    unsigned __int128 mantissa = hex_mantissa(value, &exponent);
    int32_t fraction = conversion->precision;
    if (fraction == NO_PRECISION) {
        for (fraction = 0; (uint64_t)(mantissa << (fraction * HEX_DIGIT_BITS)); fraction++)
            continue;
    } else if (fraction < FRACTION_HEX_DIGITS) {
        unsigned __int128 last = (unsigned __int128)1
                                 << ((FRACTION_HEX_DIGITS - fraction) * HEX_DIGIT_BITS);
        mantissa += last / 2 - !(mantissa & last);
    }
    bool upper = conversion->letter == 'A';
    digits->count =
        snprintf(digits->digits, sizeof(digits->digits), upper ? "%X%016lX" : "%x%016lx",
                 (uint32_t)(mantissa >> 64), (uint64_t)mantissa);
    char prefix[sizeof("-0x")];
    char suffix[sizeof("p-2147483648")];
    (void)snprintf(prefix, sizeof(prefix), "%s0%c", sign, upper ? 'X' : 'x');
    (void)snprintf(suffix, sizeof(suffix), "%c%+d", upper ? 'P' : 'p', exponent);
    put_number(sink, conversion, prefix, digits, 1, fraction, suffix);
}

void format_float(struct sink *sink, struct conversion conversion, long double value)
{
    char sign[] = {(char)(__builtin_signbit(value) ? '-' : conversion.positive_sign), '\0'};
    int64_t precision =
        conversion.precision == NO_PRECISION ? DEFAULT_PRECISION : conversion.precision;
    int style = tolower(conversion.letter);
    struct decimal decimal;
    if (!__builtin_isfinite(value)) {
        static const char words[2][2][sizeof("inf")] = {{"inf", "INF"}, {"nan", "NAN"}};
        const char *word = words[__builtin_isnan(value) != 0][style != conversion.letter];
        format_text(sink, conversion, sign, word, strlen(word));
        return;
    }
    if (style == 'a') {
        put_hex(sink, &conversion, sign, &decimal, value);
        return;
    }
    decimal_expand(&decimal, value);
    if (style == 'f') {
        decimal_round(&decimal, decimal.point + precision);
        put_number(sink, &conversion, sign, &decimal, decimal.point, precision, "");
    } else if (style == 'e') {
        decimal_round(&decimal, precision + 1);
        put_scientific(sink, &conversion, sign, &decimal, precision);
    } else {
        put_general(sink, &conversion, sign, &decimal, precision ? precision : 1);
    }
}
