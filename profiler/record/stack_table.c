#include "profiler/record/stack_table.h"

/* Enough that the two lightest are nearly always light. */
#define PROF_MERGE_CANDIDATES 8

void prof_stack_table_init(struct prof_stack_table *table, struct prof_arena *arena,
                           uint32_t capacity, uint32_t depth)
{
    table->buckets = prof_alloc(arena, capacity, sizeof(void *));
    table->entries = table->latest = prof_alloc(arena, capacity, sizeof *table->entries);
    table->samples = prof_alloc(arena, capacity, prof_sample_size(depth, true));
    table->capacity = capacity;
    table->depth = depth;
}

static void offer_for_merge(struct prof_stack_entry *lightest[2], struct prof_stack_entry *entry)
{
    if (entry->weight.open || entry == lightest[0] || entry == lightest[1])
        return;
    if (!lightest[0] || entry->weight.total < lightest[0]->weight.total) {
        lightest[1] = lightest[0];
        lightest[0] = entry;
    } else if (!lightest[1] || entry->weight.total < lightest[1]->weight.total) {
        lightest[1] = entry;
    }
}

static bool is_same_stack(const struct prof_sample *left, const struct prof_sample *right)
{
    return prof_sample_shape(left) == prof_sample_shape(right) &&
           __builtin_memcmp(left->pcs, right->pcs,
                            prof_sample_pc_count(left) * sizeof *left->pcs) == 0;
}

/* Returns the one that is free. */
static struct prof_stack_entry *merge_entries(struct prof_stack_table *table,
                                              struct prof_stack_entry *pair[2])
{
    uint64_t both = pair[0]->weight.total + pair[1]->weight.total;
    bool keeps_first = prof_random_below(&table->random, both) < pair[0]->weight.total;
    struct prof_stack_entry *kept = pair[!keeps_first], *freed = pair[keeps_first];
    /* Equal stacks have two entries if their module was loaded twice. */
    if (is_same_stack(kept->sample, freed->sample)) {
        kept->events += freed->events;
    } else {
        kept->events = prof_scale(kept->events, both, kept->weight.total);
        table->variance +=
            __extension__(unsigned __int128) kept->weight.total * freed->weight.total;
    }
    kept->weight.total = both;

    struct prof_stack_entry **link = prof_stack_bucket(table, freed->key);
    while (*link != freed)
        link = &(*link)->next;
    *link = freed->next;
    return freed;
}

/* The latest is a candidate since it is the likeliest to be light, which keeps the rest even. */
static struct prof_stack_entry *make_room(struct prof_stack_table *table)
{
    struct prof_stack_entry *lightest[2] = {NULL, NULL};
    offer_for_merge(lightest, table->latest);
    for (uint32_t i = 0; i < PROF_MERGE_CANDIDATES; i++)
        offer_for_merge(lightest, &table->entries[prof_random_below(&table->random, table->count)]);
    for (uint32_t i = 0; !lightest[1] && i < table->count; i++)
        offer_for_merge(lightest, &table->entries[i]);
    return lightest[1] ? merge_entries(table, lightest) : NULL;
}

struct prof_stack_entry *prof_add_stack(struct prof_stack_table *table, uint64_t key,
                                        const struct prof_sample *sample)
{
    struct prof_stack_entry *entry =
        table->count < table->capacity ? &table->entries[table->count++] : make_room(table);
    if (!entry)
        return NULL;
    struct prof_stack_entry **bucket = prof_stack_bucket(table, key);
    size_t offset = (size_t)(entry - table->entries) * prof_sample_size(table->depth, true);
    *entry = (struct prof_stack_entry){
        .key = key, .next = *bucket, .sample = prof_sample_after(table->samples, offset)};
    *bucket = table->latest = entry;
    /* By words, since a kernel's own memcpy may be slow, or be what is reported. */
    volatile uint64_t *pcs = entry->sample->pcs;
    entry->sample->header = sample->header;
    for (uint32_t i = 0; i < prof_sample_pc_count(sample); i++)
        pcs[i] = sample->pcs[i];
    return entry;
}

void prof_publish_stacks(const struct prof_stack_table *table, uint64_t now,
                         const struct prof_clock *clock, struct prof_sample_array *array)
{
    for (uint32_t i = 0; i < table->count; i++) {
        const struct prof_stack_entry *entry = &table->entries[i];
        uint64_t amount = prof_sum_at(&entry->weight, now);
        *prof_sample_weight(entry->sample, table->depth) =
            (struct prof_weight){clock ? prof_cycles_to_ns(clock, amount) : amount,
                                 (uint32_t)prof_min(entry->events, UINT32_MAX), entry->weight.open};
    }
    *array = (struct prof_sample_array){table->samples, table->count, 0};
}
