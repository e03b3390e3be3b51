#include "profiler/base/sort.h"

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
bool prof_sort(struct prof_arena *arena, struct prof_ranked *items, size_t count)
{
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= items[i].rank ^ items[0].rank;
    if (!differing)
        return true;

    size_t mark = prof_arena_mark(arena);
    uint32_t *places = prof_alloc(arena, PROF_SORT_DIGITS, sizeof *places);
    struct prof_ranked *spare = prof_alloc(arena, count, sizeof *spare);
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
    prof_arena_release(arena, mark);
    return true;
}
