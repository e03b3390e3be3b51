/* m * 2^e is an integer when e >= 0, and otherwise the integer m * 5^-e with its point moved. */
#include "kernel/libc/decimal.h"

#include <float.h>
#include <stdbool.h>

#define LIMB_DIGITS 9
#define LIMB_BASE 1000000000U
#define EXPONENT_MASK 0x7FFF

/* Least significant limb first. */
struct integer {
    int32_t count;
    uint32_t limbs[DECIMAL_MAX_DIGITS / LIMB_DIGITS];
};

struct binary binary_of(long double value)
{
    union {
        long double value;
        struct {
            uint64_t mantissa;
            uint16_t sign_and_exponent;
        } fields;
    } x87 = {value};
    int32_t biased = x87.fields.sign_and_exponent & EXPONENT_MASK;
    return (struct binary){x87.fields.mantissa,
                           (biased ? biased : 1) - (LDBL_MAX_EXP - 1) - (LDBL_MANT_DIG - 1)};
}

static void multiply_add(struct integer *integer, uint32_t factor, uint64_t carry)
{
    for (int32_t index = 0; index < integer->count; index++) {
        carry += (uint64_t)integer->limbs[index] * factor;
        integer->limbs[index] = (uint32_t)(carry % LIMB_BASE);
        carry /= LIMB_BASE;
    }
    for (; carry; carry /= LIMB_BASE)
        integer->limbs[integer->count++] = (uint32_t)(carry % LIMB_BASE);
}

static void multiply_by_power(struct integer *integer, uint32_t base, int32_t exponent)
{
    while (exponent > 0) {
        uint32_t factor = 1;
        for (; exponent > 0 && factor <= UINT32_MAX / base; exponent--)
            factor *= base;
        multiply_add(integer, factor, 0);
    }
}

static void drop_trailing_zeros(struct decimal *decimal)
{
    while (decimal->count > 0 && decimal->digits[decimal->count - 1] == '0')
        decimal->count--;
}

void decimal_expand(struct decimal *decimal, long double value)
{
    struct binary binary = binary_of(value);
    decimal->count = 0;
    decimal->point = 1;
    if (binary.mantissa == 0)
        return;
    int32_t zero_bits = __builtin_ctzll(binary.mantissa);
    int32_t exponent = binary.exponent + zero_bits;
    struct integer integer;
    integer.count = 0;
    multiply_add(&integer, 1, binary.mantissa >> zero_bits);
    multiply_by_power(&integer, 2, exponent);
    multiply_by_power(&integer, 5, -exponent);

    for (int32_t index = integer.count - 1; index >= 0; index--) {
        uint32_t limb = integer.limbs[index];
        int32_t width = decimal->count ? LIMB_DIGITS : 0;
        for (uint32_t rest = limb; rest && !decimal->count; rest /= 10)
            width++;
        decimal->count += width;
        for (int32_t place = 1; place <= width; place++, limb /= 10)
            decimal->digits[decimal->count - place] = (char)('0' + limb % 10);
    }
    decimal->point = decimal->count + (exponent < 0 ? exponent : 0);
    drop_trailing_zeros(decimal);
}

char decimal_digit(const struct decimal *decimal, int64_t index)
{
    return (char)(index >= 0 && index < decimal->count ? decimal->digits[index] : '0');
}

void decimal_round(struct decimal *decimal, int64_t kept)
{
    if (kept >= decimal->count)
        return;
    char next = decimal_digit(decimal, kept);
    bool is_tie = next == '5' && kept + 1 == decimal->count;
    bool up = is_tie ? (decimal_digit(decimal, kept - 1) - '0') % 2 : next >= '5';
    decimal->count = kept > 0 ? (int32_t)kept : 0;
    if (!up) {
        drop_trailing_zeros(decimal);
        return;
    }
    while (decimal->count > 0 && decimal->digits[decimal->count - 1] == '9')
        decimal->count--;
    if (decimal->count == 0) {
        decimal->digits[decimal->count++] = '0';
        decimal->point++;
    }
    decimal->digits[decimal->count - 1]++;
}
