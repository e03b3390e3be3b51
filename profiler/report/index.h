/* A hash index over records in scratch memory, and a sort. Both take linear time. */
#ifndef PROF_REPORT_INDEX_H
#define PROF_REPORT_INDEX_H

#include "profiler/core/machine.h"

#include <stdbool.h>
#include <stddef.h>

/* The first member of every record in an index. */
struct prof_entry {
    uint64_t key;
    struct prof_entry *same_bucket;
};

struct prof_index {
    struct prof_entry **buckets;
    uint32_t shift;
    uint32_t count;
};

/* Sizes it for at most `expected` records. False if scratch memory has run out. */
bool prof_index_init(struct prof_index *index, uint64_t expected);

/* Adds a zeroed record of `size` bytes. NULL if scratch memory has run out. */
void *prof_index_add(struct prof_index *index, uint64_t key, size_t size);

PROF_INLINE struct prof_entry **prof_index_bucket(const struct prof_index *index, uint64_t key)
{
    return &index->buckets[(key * 0x9E3779B97F4A7C15U) >> index->shift];
}

PROF_INLINE void *prof_index_find(const struct prof_index *index, uint64_t key)
{
    struct prof_entry *entry = *prof_index_bucket(index, key);
    while (entry && entry->key != key)
        entry = entry->same_bucket;
    return entry;
}

struct prof_ranked {
    uint64_t rank;
    const void *item;
};

/* Sorts by rising rank. Equals keep their order, so sort by the lesser key first.
 * False if scratch memory has run out; it borrows as much again as the array takes. */
bool prof_sort(struct prof_ranked *items, size_t count);

#endif
