#include "profiler/report/index.h"

#include "profiler/core/memory.h"

bool prof_index_init(struct prof_index *index, uint64_t expected)
{
    /* Clearing buckets costs time, and there is no use in more than there is room for records. */
    uint64_t room = prof_scratch_left() / 128;
    uint32_t bits = 1;
    while (((uint64_t)4 << bits) <= expected && ((uint64_t)2 << bits) <= room)
        bits++;
    index->buckets = prof_scratch((size_t)1 << bits, sizeof(struct prof_entry *));
    index->shift = 64 - bits;
    index->count = 0;
    return index->buckets != NULL;
}

void *prof_index_add(struct prof_index *index, uint64_t key, size_t size)
{
    struct prof_entry *entry = prof_scratch(1, size);
    if (entry) {
        struct prof_entry **bucket = prof_index_bucket(index, key);
        entry->key = key;
        entry->same_bucket = *bucket;
        *bucket = entry;
        index->count++;
    }
    return entry;
}

#define PROF_SORT_DIGITS 256

static void sort_by_byte(const struct prof_ranked *from, struct prof_ranked *to, size_t count,
                         uint32_t shift, uint32_t *places)
{
    for (uint32_t digit = 0; digit < PROF_SORT_DIGITS; digit++)
        places[digit] = 0;
    for (size_t i = 0; i < count; i++)
        places[(uint8_t)(from[i].rank >> shift)]++;
    for (uint32_t digit = 0, before = 0; digit < PROF_SORT_DIGITS; digit++) {
        before += places[digit];
        places[digit] = before - places[digit];
    }
    for (size_t i = 0; i < count; i++)
        to[places[(uint8_t)(from[i].rank >> shift)]++] = from[i];
}

/* A radix sort that skips the bytes in which all ranks agree. */
bool prof_sort(struct prof_ranked *items, size_t count)
{
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= items[i].rank ^ items[0].rank;
    if (!differing)
        return true;

    size_t mark = prof_scratch_mark();
    uint32_t *places = prof_scratch(PROF_SORT_DIGITS, sizeof *places);
    struct prof_ranked *spare = prof_scratch(count, sizeof *spare);
    if (!places || !spare)
        return false;

    struct prof_ranked *sorted = items;
    for (uint32_t shift = 0; shift < 64; shift += 8) {
        if ((uint8_t)(differing >> shift) == 0)
            continue;
        struct prof_ranked *other = sorted == items ? spare : items;
        sort_by_byte(sorted, other, count, shift, places);
        sorted = other;
    }
    for (size_t i = 0; sorted != items && i < count; i++)
        items[i] = sorted[i];
    prof_scratch_release(mark);
    return true;
}
