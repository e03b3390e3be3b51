/* The exact decimal digits of a floating-point number, so as to round as glibc does. */
#ifndef KERNEL_LIBC_DECIMAL_H
#define KERNEL_LIBC_DECIMAL_H

#include <stdint.h>

#define DECIMAL_MAX_DIGITS 11520 /* of the smallest long doubles: 2^64 * 5^16445 */

/* mantissa * 2^exponent. */
struct binary {
    uint64_t mantissa;
    int32_t exponent;
};

/* 0.DIGITS * 10^point. Neither the first digit nor the last is '0', so zero has none. */
struct decimal {
    int32_t count, point;
    char digits[DECIMAL_MAX_DIGITS];
};

/* These two take a finite value and ignore its sign. */
struct binary binary_of(long double value);
void decimal_expand(struct decimal *decimal, long double value);

/* Rounds to that many digits, a tie to even. */
void decimal_round(struct decimal *decimal, int64_t kept);

/* '0' outside the digits. */
char decimal_digit(const struct decimal *decimal, int64_t index);

#endif
