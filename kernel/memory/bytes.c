/* Copying, filling and comparing, with general registers only. */
#include "kernel/memory/bytes.h"

#include <stdint.h>

void *memcpy(void *restrict to, const void *restrict from, size_t count)
{
    return memmove(to, from, count);
}

void *memmove(void *to, const void *from, size_t count)
{
    uint8_t *target = to;
    const uint8_t *source = from;
    size_t words = count / 8, rest = count % 8;

    if ((uintptr_t)to - (uintptr_t)from < count) {
        while (count--)
            ((volatile uint8_t *)target)[count] = source[count];
        return to;
    }
    __asm__ volatile("rep movsq" : "+D"(target), "+S"(source), "+c"(words) : : "memory");
    __asm__ volatile("rep movsb" : "+D"(target), "+S"(source), "+c"(rest) : : "memory");
    return to;
}

void *memset(void *to, int value, size_t count)
{
    void *target = to;
    size_t words = count / 8, rest = count % 8;
    uint64_t pattern = (uint8_t)value * 0x0101010101010101U;

    __asm__ volatile("rep stosq" : "+D"(target), "+c"(words) : "a"(pattern) : "memory");
    __asm__ volatile("rep stosb" : "+D"(target), "+c"(rest) : "a"(pattern) : "memory");
    return to;
}

int memcmp(const void *left, const void *right, size_t count)
{
    const uint8_t *first = left, *second = right;

    for (size_t index = 0; index < count; index++)
        if (first[index] != second[index])
            return first[index] - second[index];
    return 0;
}
