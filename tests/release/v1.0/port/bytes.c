/* The four functions that a C compiler may call by itself. */
#include "kernel.h"

void *memset(void *to, int value, unsigned count)
{
    for (unsigned at = 0; at < count; at++)
        ((unsigned char *)to)[at] = (unsigned char)value;
    return to;
}

void *memmove(void *to, const void *from, unsigned count)
{
    for (unsigned done = 0; done < count; done++) {
        unsigned at = to < from ? done : count - 1 - done;
        ((char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memcpy(void *to, const void *from, unsigned count)
{
    return memmove(to, from, count);
}

int memcmp(const void *left, const void *right, unsigned count)
{
    for (unsigned at = 0; at < count; at++) {
        int difference = ((const unsigned char *)left)[at] - ((const unsigned char *)right)[at];
        if (difference)
            return difference;
    }
    return 0;
}
