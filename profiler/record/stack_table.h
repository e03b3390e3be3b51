/* One CPU's sums of one weighted kind, by task and stack.
 *
 * Most profiles have few distinct stacks, and then the sums are exact. In a full table, two light
 * entries merge to make room: one keeps its stack, with a chance in proportion to its weight, and
 * takes both weights. So the total stays exact, every stack's sum is right on average, and a heavy
 * stack is never lost among light ones. Each merge of weights a and b adds at most a * b to the
 * variance of any share, which gives the error that reports show. */
#ifndef PROF_RECORD_STACK_TABLE_H
#define PROF_RECORD_STACK_TABLE_H

#include "profiler/base/arena.h"
#include "profiler/profile/profile.h"

/* An amount, and intervals that have not ended. Its value is total + open * now, so a wait counts
 * up to any moment, and there is no list of waiting tasks. */
struct prof_sum {
    uint64_t total;
    uint32_t open;
};

PROF_INLINE void prof_sum_open(struct prof_sum *sum, uint64_t now)
{
    sum->total -= now;
    sum->open++;
}

PROF_INLINE void prof_sum_close(struct prof_sum *sum, uint64_t now)
{
    sum->total += now;
    sum->open--;
}

PROF_INLINE uint64_t prof_sum_at(const struct prof_sum *sum, uint64_t now)
{
    return sum->total + sum->open * now;
}

/* The cycles for which a profile has run. It never goes back, whichever CPU's counter moves it. */
struct prof_run_clock {
    uint64_t now, origin;
};

PROF_INLINE void prof_resume_run_clock(struct prof_run_clock *clock, uint64_t cycles)
{
    clock->origin = cycles - clock->now;
}

PROF_INLINE uint64_t prof_advance_run_clock(struct prof_run_clock *clock, uint64_t cycles)
{
    if (PROF_LIKELY((int64_t)(cycles - clock->origin) > (int64_t)clock->now))
        clock->now = cycles - clock->origin;
    return clock->now;
}

/* It stays in place while its weight has an open interval. */
struct prof_stack_entry {
    uint64_t key;                  /* a hash of the task and the stack, which stands for them */
    struct prof_stack_entry *next; /* in its bucket */
    struct prof_sum weight;
    uint64_t events;
    struct prof_sample *sample;
};

struct prof_stack_table {
    struct prof_stack_entry **buckets, *entries, *latest;
    struct prof_sample *samples;
    uint32_t capacity, count, depth;
    uint64_t random;
    __extension__ unsigned __int128 variance __attribute__((packed)); /* the arena aligns to 8 */
};

/* The bytes for each entry. */
PROF_INLINE size_t prof_stack_entry_size(uint32_t depth)
{
    return sizeof(void *) + sizeof(struct prof_stack_entry) + prof_sample_size(depth, true);
}

/* The arena has room for it. */
void prof_stack_table_init(struct prof_stack_table *table, struct prof_arena *arena,
                           uint32_t capacity, uint32_t depth);

PROF_INLINE struct prof_stack_entry **prof_stack_bucket(const struct prof_stack_table *table,
                                                        uint64_t key)
{
    return &table->buckets[(key >> 32) * table->capacity >> 32];
}

PROF_INLINE struct prof_stack_entry *prof_find_stack(const struct prof_stack_table *table,
                                                     uint64_t key)
{
    struct prof_stack_entry *entry = *prof_stack_bucket(table, key);
    while (entry && entry->key != key)
        entry = entry->next;
    return entry;
}

/* A new entry with a copy of the sample, and no weight. NULL if the table is full of open ones. */
struct prof_stack_entry *prof_add_stack(struct prof_stack_table *table, uint64_t key,
                                        const struct prof_sample *sample);

/* Gives the samples their weights as of `now`. With a `clock`, cycles become nanoseconds. */
void prof_publish_stacks(const struct prof_stack_table *table, uint64_t now,
                         const struct prof_clock *clock, struct prof_sample_array *array);

#endif
