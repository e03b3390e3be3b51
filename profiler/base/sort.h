/* A stable sort in linear time. */
#ifndef PROF_BASE_SORT_H
#define PROF_BASE_SORT_H

#include "profiler/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

struct prof_ranked {
    uint64_t rank;
    const void *item;
};

/* Sorts by rising rank. Equals keep their order, so sort by the lesser key first.
 * False if scratch memory has run out; it borrows as much again as the array takes. */
bool prof_sort(struct prof_arena *arena, struct prof_ranked *items, size_t count);

#endif
