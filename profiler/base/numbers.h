/* Integer arithmetic that needs no floating point and no compiler runtime. */
#ifndef PROF_BASE_NUMBERS_H
#define PROF_BASE_NUMBERS_H

#include "profiler/base/compiler.h"

#include <stdint.h>

#define PROF_NS_PER_SECOND 1000000000u

/* value * times / over, rounded to nearest. 0 if `over` is 0; UINT64_MAX if it does not fit. */
uint64_t prof_scale(uint64_t value, uint64_t times, uint64_t over);

/* Rounded down. */
uint64_t prof_square_root(uint64_t value);

PROF_INLINE uint64_t prof_min(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

PROF_INLINE uint64_t prof_max(uint64_t left, uint64_t right)
{
    return left > right ? left : right;
}

/* left - right, or 0 if that is negative, as after a clock has stepped back. */
PROF_INLINE uint64_t prof_sub_saturating(uint64_t left, uint64_t right)
{
    return left > right ? left - right : 0;
}

/* A linear congruential generator, whose high bits are the random ones. */
PROF_INLINE uint64_t prof_random(uint64_t *state)
{
    return *state = *state * 6364136223846793005U + 1;
}

PROF_INLINE uint64_t prof_random_below(uint64_t *state, uint64_t limit)
{
    return (uint64_t)((__extension__(unsigned __int128) prof_random(state) * limit) >> 64);
}

#endif
