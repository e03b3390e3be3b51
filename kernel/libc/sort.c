/* qsort and bsearch. Like glibc's, qsort is a stable merge sort where there is memory for it. */
#include "kernel/libc/libc.h"

#include <stdlib.h>
#include <string.h>

typedef int comparer(const void *left, const void *right, void *context);

struct sort {
    size_t size;
    comparer *compare;
    void *context;
    char *spare;
};

static inline void copy_item(char *to, const char *from, size_t size)
{
    if (size == sizeof(uint32_t))
        __builtin_memcpy(to, from, sizeof(uint32_t));
    else if (size == sizeof(uint64_t))
        __builtin_memcpy(to, from, sizeof(uint64_t));
    else
        memcpy(to, from, size);
}

/* NOLINTNEXTLINE(misc-no-recursion): it halves, so it goes at most 64 deep. */
static void merge_sort(const struct sort *sort, char *items, size_t count)
{
    if (count < 2)
        return;
    size_t size = sort->size;
    char *const middle = items + count / 2 * size;
    char *const end = items + count * size;
    merge_sort(sort, items, count / 2);
    merge_sort(sort, middle, count - count / 2);

    char *left = items;
    char *right = middle;
    char *merged = sort->spare;
    for (; left < middle && right < end; merged += size) {
        if (sort->compare(left, right, sort->context) <= 0) {
            copy_item(merged, left, size);
            left += size;
        } else {
            copy_item(merged, right, size);
            right += size;
        }
    }
    size_t merged_size = (size_t)(merged - sort->spare);
    if (left < middle)
        memmove(items + merged_size, left, (size_t)(middle - left));
    memcpy(items, sort->spare, merged_size);
}

static void swap_items(char *left, char *right, size_t size)
{
    for (size_t index = 0; index < size; index++) {
        char byte = left[index];
        left[index] = right[index];
        right[index] = byte;
    }
}

static void shell_sort(const struct sort *sort, char *items, size_t count)
{
    for (size_t gap = count; gap > 1;) {
        gap = gap / 3 + 1;
        size_t stride = gap * sort->size;
        for (size_t next = stride; next < count * sort->size; next += sort->size)
            for (size_t at = next;
                 at >= stride && sort->compare(items + at - stride, items + at, sort->context) > 0;
                 at -= stride)
                swap_items(items + at - stride, items + at, sort->size);
    }
}

void qsort_r(void *items, size_t count, size_t size, comparer *compare, void *context)
{
    struct arena *arena = &libc()->arena;
    struct sort sort = {size, compare, context, arena_allocate(arena, count * size)};
    if (!sort.spare) {
        shell_sort(&sort, items, count);
        return;
    }
    merge_sort(&sort, items, count);
    arena_free(arena, sort.spare);
}

/* In this ABI a function may be given one argument more than it takes. */
void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    qsort_r(items, count, size, (comparer *)(void (*)(void))compare, NULL);
}

void *(bsearch)(const void *key, const void *items, size_t count, size_t size,
                int (*compare)(const void *, const void *))
{
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        char *item = (char *)items + middle * size;
        int order = compare(key, item);
        if (order == 0)
            return item;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}
