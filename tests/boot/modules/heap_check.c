/* Random use of the malloc family, checked by filling every block. With an argument, it prints
 * the KiB that malloc can give in all, which is how the tests see that memory has come back. */
#include <assert.h>
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SLOTS 256
#define STEPS 12000
#define MIB (1UL << 20)

static struct {
    uint8_t *bytes;
    size_t size;
} slots[SLOTS];

static int ascending(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static int measure(void)
{
    size_t total = 0;
    for (size_t size = 1024 * MIB; size >= 16; size /= 2)
        while (malloc(size))
            total += size;
    assert(errno == ENOMEM);

    int numbers[100];
    for (int index = 0; index < 100; index++)
        numbers[index] = index * 37 % 100;
    qsort(numbers, 100, sizeof(int), ascending); /* it must work with no memory to spare */
    for (int index = 0; index < 100; index++)
        assert(numbers[index] == index);
    printf("%zu KiB\n", total / 1024);
    return 0;
}

static void check(const uint8_t *bytes, size_t size, uint8_t value)
{
    assert(size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0));
}

static uint8_t *replace(uint8_t *bytes, size_t old_size, size_t size, uint8_t value)
{
    int choice = rand() % 4;
    if (choice == 0) {
        bytes = realloc(bytes, size);
        check(bytes, size < old_size ? size : old_size, value);
        return bytes;
    }
    free(bytes);
    size_t alignment = choice == 1 ? 1UL << rand() % 14 : 16;
    bytes = choice == 1   ? aligned_alloc(alignment, size)
            : choice == 2 ? calloc(size, 1)
                          : malloc(size);
    assert((uintptr_t)bytes % alignment == 0);
    check(bytes, choice == 2 ? size : 0, 0);
    return bytes;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        return measure();
    char *first = malloc(4 * MIB);
    uintptr_t start = (uintptr_t)first;
    free(first);
    for (int step = 0; step < STEPS; step++) {
        uint8_t index = (uint8_t)rand();
        size_t size = 1 + (size_t)rand() % (1UL << rand() % 15);
        check(slots[index].bytes, slots[index].size, index);
        slots[index].bytes = replace(slots[index].bytes, slots[index].size, size, index);
        slots[index].size = size;
        assert(malloc_usable_size(slots[index].bytes) >= size);
        memset(slots[index].bytes, index, size);
    }
    for (int index = 0; index < SLOTS; index++)
        free(slots[index].bytes);
    assert((uintptr_t)malloc(8 * MIB) == start); /* all that was freed has been joined again */
    volatile size_t huge = SIZE_MAX;
    assert(!malloc(huge) && !calloc(huge / 2, 4) && !realloc(malloc(1), huge));
    puts("heap checked");
    return 0;
}
