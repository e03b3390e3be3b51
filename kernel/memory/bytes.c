/* Copying, filling and comparing, with general registers only.
 * They clear the direction flag, which a module may have left set, so as not to run backwards. */
#include "kernel/memory/bytes.h"

#include <stdint.h>

typedef uint64_t __attribute__((may_alias, aligned(1))) word;

/* Under icount each step of a `rep` counts as an instruction, so the steps are words. */
static inline __attribute__((always_inline)) void copy_up(void *to, const void *from, size_t count)
{
    size_t words = count / 8, rest = count % 8;

    __asm__ volatile("cld; rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(rest) : : "memory");
}

void *memcpy(void *restrict to, const void *restrict from, size_t count)
{
    copy_up(to, from, count);
    return to;
}

void *memmove(void *to, const void *from, size_t count)
{
    volatile uint8_t *target = to; /* volatile, or the compiler makes the loops a call of memmove */
    const uint8_t *source = from;

    if ((uintptr_t)to - (uintptr_t)from >= count) {
        copy_up(to, from, count);
        return to;
    }
    while (count >= sizeof(word)) {
        count -= sizeof(word);
        *(volatile word *)(target + count) = *(const word *)(source + count);
    }
    while (count--)
        target[count] = source[count];
    return to;
}

void *memset(void *to, int value, size_t count)
{
    void *target = to;
    size_t words = count / 8, rest = count % 8;
    uint64_t pattern = (uint8_t)value * 0x0101010101010101U;

    __asm__ volatile("cld; rep stosq" : "+D"(target), "+c"(words) : "a"(pattern) : "memory");
    __asm__ volatile("rep stosb" : "+D"(target), "+c"(rest) : "a"(pattern) : "memory");
    return to;
}

int memcmp(const void *left, const void *right, size_t count)
{
    const uint8_t *first = left, *second = right;
    size_t index = 0;

    while (count - index >= sizeof(word) &&
           *(const word *)(first + index) == *(const word *)(second + index))
        index += sizeof(word);
    for (; index < count; index++)
        if (first[index] != second[index])
            return first[index] - second[index];
    return 0;
}
