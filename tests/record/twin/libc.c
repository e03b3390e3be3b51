/* What the demos call when all goes well. */
#include <stddef.h>

static _Alignas(16) char heap[32 << 20];
static size_t used;

void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    if (to < from)
        return memcpy(to, from, size);
    while (size--)
        ((char *)to)[size] = ((const char *)from)[size];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = (char)byte;
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    for (const unsigned char *a = left, *b = right; size; size--, a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

void *malloc(size_t size)
{
    size_t *block = (size_t *)(heap + used);
    used += (size + 31) & ~15UL;
    *block = size;
    return block + 2;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
    size_t had = old ? ((size_t *)old)[-2] : 0;
    return memcpy(malloc(size), old, had < size ? had : size);
}

void free(void *memory)
{
}

int printf(const char *format, ...)
{
    return 0;
}
