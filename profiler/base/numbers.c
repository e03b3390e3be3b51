#include "profiler/base/numbers.h"

uint64_t prof_scale(uint64_t value, uint64_t times, uint64_t over)
{
    if (over == 0)
        return 0;
    __extension__ unsigned __int128 product = (unsigned __int128)value * times + over / 2;
    uint64_t low = (uint64_t)product;
    uint64_t high = (uint64_t)(product >> 64);
    if (high >= over)
        return UINT64_MAX;
    /* Dividing in C would call the compiler's runtime, which a kernel may not link. */
    __asm__("div %2" : "+a"(low), "+d"(high) : "r"(over) : "cc");
    return low;
}

uint64_t prof_square_root(uint64_t value)
{
    uint64_t root = 0;
    for (uint64_t bit = (uint64_t)1 << 31; bit; bit >>= 1) {
        if ((root | bit) * (root | bit) <= value)
            root |= bit;
    }
    return root;
}
