#include "profiler/export/export.h"

#include "profiler/profile/cursor.h"

static uint64_t hash_of_sample(const struct prof_cursor *cursor)
{
    uint64_t hash = (uint64_t)prof_sample_shape(cursor->sample) << 8 | cursor->cpu;
    for (uint32_t level = 0; level < prof_sample_pc_count(cursor->sample); level++) {
        hash *= 0x9E3779B97F4A7C15U;
        hash ^= hash >> 32 ^ cursor->sample->pcs[level];
    }
    return hash;
}

static bool stack_matches(const struct prof_distinct_stack *stack, const struct prof_cursor *cursor)
{
    return stack->cpu == cursor->cpu &&
           prof_sample_shape(stack->sample) == prof_sample_shape(cursor->sample) &&
           __builtin_memcmp(stack->sample->pcs, cursor->sample->pcs,
                            prof_sample_pc_count(cursor->sample) * sizeof(uint64_t)) == 0;
}

const struct prof_distinct_stack *prof_distinct_stacks(const struct prof_tally *tally)
{
    struct prof_hash index;
    if (!prof_hash_init(&index, tally->arena))
        return NULL;

    struct prof_distinct_stack *first = NULL;
    struct prof_cursor cursor;
    for (prof_cursor_start(&cursor, tally); prof_cursor_next(&cursor);) {
        uint64_t key = hash_of_sample(&cursor);
        struct prof_distinct_stack *stack;
        while ((stack = prof_hash_find(&index, key)) != NULL && !stack_matches(stack, &cursor))
            key++;
        if (!stack) {
            stack = prof_hash_add(&index, key, sizeof *stack);
            if (!stack)
                return NULL;
            stack->next = first;
            stack->sample = cursor.sample;
            stack->cpu = cursor.cpu;
            first = stack;
        }
        stack->samples += prof_is_weighted(tally)
                              ? prof_sample_weight(cursor.sample, tally->profile->depth)->events
                              : cursor.count;
        stack->weight += prof_cursor_weight(&cursor);
    }
    return first;
}
