/* <math.h>, on the x87. Its 11 spare bits leave a double's result within about one unit in the
 * last place. No function sets errno.
 *
 * Each formula is written once, for long double; the macros make the three precisions from it. */
#include <math.h>

#include <stdbool.h>

#define LOG2_E 1.442695040888963407359924681001892137L
#define LN_2 0.693147180559945309417232121458176568L
#define LOG10_2 0.301029995663981195213738894724493027L
#define TWO_PI 6.283185307179586476925286766559005768L
#define REDUCTION_LIMIT 0x1p63L /* the largest angle that the x87 takes */
#define OVERFLOWING_POWER 20000 /* 2 to this is no long double */
#define LOG1P_LIMIT 0.29L       /* the range of fyl2xp1 */
#define REMAINDER_UNFINISHED 0x400
#define MAX_MULTIPLIED_POWER 64

/* So that a profile names the function that the program called, and not a helper. */
#define INLINE static inline __attribute__((always_inline))

#define X87_UNARY(name, instruction)                                                               \
    INLINE long double name(long double x)                                                         \
    {                                                                                              \
        __asm__(instruction : "+t"(x));                                                            \
        return x;                                                                                  \
    }

/* For an instruction that takes x from st(0) and y from st(1), and pops. */
#define X87_BINARY(name, instruction)                                                              \
    INLINE long double name(long double y, long double x)                                          \
    {                                                                                              \
        __asm__(instruction : "+t"(x) : "u"(y) : "st(1)");                                         \
        return x;                                                                                  \
    }

#define X87_REMAINDER(name, instruction)                                                           \
    INLINE long double name(long double x, long double y)                                          \
    {                                                                                              \
        __asm__("1: " instruction "; fnstsw %%ax; test %2, %%ax; jnz 1b"                           \
                : "+t"(x)                                                                          \
                : "u"(y), "i"(REMAINDER_UNFINISHED)                                                \
                : "ax", "cc");                                                                     \
        return x;                                                                                  \
    }

X87_UNARY(root, "fsqrt")
X87_UNARY(nearest, "frndint")
X87_UNARY(sine, "fsin")
X87_UNARY(cosine, "fcos")
X87_UNARY(small_exp2m1, "f2xm1")
X87_BINARY(times_log2, "fyl2x")
X87_BINARY(times_log2p1, "fyl2xp1")
X87_BINARY(angle_of, "fpatan")
X87_REMAINDER(truncated_remainder, "fprem")
X87_REMAINDER(nearest_remainder, "fprem1")

#define magnitude __builtin_fabsl
#define with_sign __builtin_copysignl

INLINE long double tangent(long double x)
{
    long double one; /* that the instruction pushes */
    __asm__("fptan" : "=t"(one), "=u"(x) : "0"(x));
    return x;
}

INLINE long double scaled(long double x, long double exponent)
{
    __asm__("fscale" : "+t"(x) : "u"(exponent));
    return x;
}

INLINE long double reduced(long double angle)
{
    return magnitude(angle) < REDUCTION_LIMIT ? angle : nearest_remainder(angle, TWO_PI);
}

INLINE long double round_down(long double x)
{
    long double near = nearest(x);
    return near > x ? near - 1 : near;
}

INLINE long double round_half_away(long double x)
{
    long double down = round_down(magnitude(x));
    return with_sign(magnitude(x) - down >= 0.5L ? down + 1 : down, x);
}

INLINE long double power_of_two(long double x)
{
    if (magnitude(x) > OVERFLOWING_POWER)
        return x > 0 ? INFINITY : 0;
    long double whole = nearest(x);
    return scaled(small_exp2m1(x - whole) + 1, whole);
}

INLINE long double exp_less_one(long double x)
{
    return magnitude(x) < LN_2 ? small_exp2m1(x * LOG2_E) : power_of_two(x * LOG2_E) - 1;
}

INLINE long double log_of_one_plus(long double x)
{
    return magnitude(x) < LOG1P_LIMIT ? times_log2p1(LN_2, x) : times_log2(LN_2, 1 + x);
}

INLINE long double power(long double x, long double y)
{
    if (y == 0 || x == 1 || (x == -1 && isinf(y)))
        return 1;
    bool is_whole = nearest(y) == y;
    if (is_whole && magnitude(y) <= MAX_MULTIPLIED_POWER) {
        long double product = 1;
        for (unsigned bits = (unsigned)magnitude(y); bits; bits >>= 1) {
            product *= bits & 1 ? x : 1;
            x *= x;
        }
        return y < 0 ? 1 / product : product;
    }
    if (x < 0 && isfinite(x) && !is_whole)
        return -NAN;
    long double result = power_of_two(times_log2(y, magnitude(x)));
    return is_whole && nearest(y / 2) != y / 2 ? with_sign(result, x) : result;
}

INLINE long double hyperbolic_sine(long double x)
{
    long double less_one = exp_less_one(magnitude(x));
    return with_sign(isinf(less_one) ? less_one : (less_one + less_one / (less_one + 1)) / 2, x);
}

INLINE long double hyperbolic_cosine(long double x)
{
    long double grown = power_of_two(magnitude(x) * LOG2_E);
    return (grown + 1 / grown) / 2;
}

INLINE long double hyperbolic_tangent(long double x)
{
    long double less_one = exp_less_one(-2 * magnitude(x));
    return with_sign(less_one / (less_one + 2), x);
}

INLINE long double area_sine(long double x)
{
    long double sum = magnitude(x) + x * x / (1 + root(1 + x * x));
    return isinf(x) ? x : with_sign(log_of_one_plus(sum), x);
}

#define THREE_PRECISIONS(define, name, formula)                                                    \
    define(float, name##f, formula) define(double, name, formula)                                  \
        define(long double, name##l, formula)

#define UNARY_OF(type, name, formula)                                                              \
    type name(type argument)                                                                       \
    {                                                                                              \
        long double x = argument;                                                                  \
        return (type)(formula);                                                                    \
    }

#define BINARY_OF(type, name, formula)                                                             \
    type name(type first, type second)                                                             \
    {                                                                                              \
        long double x = first;                                                                     \
        long double y = second;                                                                    \
        return (type)(formula);                                                                    \
    }

#define TO_LONG_OF(type, name, formula)                                                            \
    long name(type x)                                                                              \
    {                                                                                              \
        return (long)(formula);                                                                    \
    }

#define UNARY(name, formula) THREE_PRECISIONS(UNARY_OF, name, formula)
#define BINARY(name, formula) THREE_PRECISIONS(BINARY_OF, name, formula)

UNARY(fabs, magnitude(x))
UNARY(rint, nearest(x))
UNARY(floor, round_down(x))
UNARY(ceil, -round_down(-x))
UNARY(trunc, with_sign(round_down(magnitude(x)), x))
UNARY(round, round_half_away(x))
UNARY(cbrt, with_sign(power_of_two(times_log2(1, magnitude(x)) / 3), x))
UNARY(exp, power_of_two(x *LOG2_E))
UNARY(exp2, power_of_two(x))
UNARY(expm1, exp_less_one(x))
UNARY(log, times_log2(LN_2, x))
UNARY(log2, times_log2(1, x))
UNARY(log10, times_log2(LOG10_2, x))
UNARY(log1p, log_of_one_plus(x))
UNARY(sin, sine(reduced(x)))
UNARY(cos, cosine(reduced(x)))
UNARY(tan, tangent(reduced(x)))
UNARY(asin, angle_of(x, root((1 - x) * (1 + x))))
UNARY(acos, angle_of(root((1 - x) * (1 + x)), x))
UNARY(atan, angle_of(x, 1))
UNARY(sinh, hyperbolic_sine(x))
UNARY(cosh, hyperbolic_cosine(x))
UNARY(tanh, hyperbolic_tangent(x))
UNARY(asinh, area_sine(x))
UNARY(acosh, x < 1 ? -NAN : log_of_one_plus((x - 1) + root((x - 1) * (x + 1))))
UNARY(atanh, with_sign(log_of_one_plus(2 * magnitude(x) / (1 - magnitude(x))) / 2, x))
BINARY(pow, power(x, y))
BINARY(atan2, angle_of(x, y))
BINARY(fmod, truncated_remainder(x, y))
BINARY(remainder, nearest_remainder(x, y))
BINARY(hypot, isinf(x) || isinf(y) ? INFINITY : root(x * x + y * y))
BINARY(copysign, with_sign(x, y))
BINARY(fmin, x < y || isnan(y) ? x : y)
BINARY(fmax, x > y || isnan(y) ? x : y)
BINARY(fdim, x <= y ? 0 : x - y)
THREE_PRECISIONS(TO_LONG_OF, lrint, nearest(x))
THREE_PRECISIONS(TO_LONG_OF, lround, round_half_away(x))

/* Rounding a long double's root again could be wrong in the last bit, so these two use SSE. */
float sqrtf(float x)
{
    __asm__("sqrtss %0, %0" : "+x"(x));
    return x;
}

double sqrt(double x)
{
    __asm__("sqrtsd %0, %0" : "+x"(x));
    return x;
}

long double sqrtl(long double x)
{
    return root(x);
}

INLINE long double split_exponent(long double x, int *exponent)
{
    long double logarithm = -1;
    if (x != 0 && isfinite(x)) {
        __asm__("fxtract" : "+t"(x), "=u"(logarithm));
        x /= 2;
    }
    *exponent = (int)logarithm + 1;
    return x;
}

#define WITH_MORE_THAN_NUMBERS(type, suffix)                                                       \
    type ldexp##suffix(type x, int exponent)                                                       \
    {                                                                                              \
        return (type)scaled(x, exponent);                                                          \
    }                                                                                              \
    type frexp##suffix(type x, int *exponent)                                                      \
    {                                                                                              \
        return (type)split_exponent(x, exponent);                                                  \
    }                                                                                              \
    type modf##suffix(type x, type *whole)                                                         \
    {                                                                                              \
        *whole = trunc##suffix(x);                                                                 \
        return (type)with_sign(isinf(x) ? 0 : x - *whole, x);                                      \
    }                                                                                              \
    void sincos##suffix(type x, type *sine_of_x, type *cosine_of_x)                                \
    {                                                                                              \
        *sine_of_x = (type)sine(reduced(x));                                                       \
        *cosine_of_x = (type)cosine(reduced(x));                                                   \
    }

WITH_MORE_THAN_NUMBERS(float, f)
WITH_MORE_THAN_NUMBERS(double, )
WITH_MORE_THAN_NUMBERS(long double, l)
