#include "profiler/export/stacks.h"

#include "profiler/report/cursor.h"

static uint64_t header_without_time(const uint64_t *slot)
{
    return slot[0] & (((uint64_t)1 << PROF_HEADER_TIME_SHIFT) - 1);
}

static uint64_t hash_of_sample(const struct prof_cursor *cursor)
{
    uint64_t hash = header_without_time(cursor->slot) << 8 | cursor->cpu;
    for (uint32_t level = 0; level < prof_sample_frame_count(cursor->slot); level++) {
        hash *= 0x9E3779B97F4A7C15U;
        hash ^= hash >> 32 ^ prof_sample_frames(cursor->slot)[level];
    }
    return hash;
}

static bool stack_matches(const struct prof_stack *stack, const struct prof_cursor *cursor)
{
    return stack->cpu == cursor->cpu &&
           header_without_time(stack->slot) == header_without_time(cursor->slot) &&
           __builtin_memcmp(prof_sample_frames(stack->slot), prof_sample_frames(cursor->slot),
                            prof_sample_frame_count(cursor->slot) * sizeof *cursor->slot) == 0;
}

const struct prof_stack *prof_distinct_stacks(const struct prof_tally *tally)
{
    struct prof_index index;
    if (!prof_index_init(&index, tally->samples))
        return NULL;

    struct prof_stack *first = NULL;
    struct prof_cursor cursor;
    for (prof_cursor_start(&cursor, tally); prof_cursor_next(&cursor);) {
        uint64_t key = hash_of_sample(&cursor);
        struct prof_stack *stack;
        while ((stack = prof_index_find(&index, key)) != NULL && !stack_matches(stack, &cursor))
            key++;
        if (!stack) {
            stack = prof_index_add(&index, key, sizeof *stack);
            if (!stack)
                return NULL;
            stack->next = first;
            stack->slot = cursor.slot;
            stack->cpu = cursor.cpu;
            first = stack;
        }
        stack->samples++;
    }
    return first;
}
