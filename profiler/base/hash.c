#include "profiler/base/hash.h"

#define PROF_HASH_FIRST_BITS 4
#define PROF_HASH_GROWTH_BITS 2

static void link_entry(struct prof_hash *hash, struct prof_hash_entry *entry)
{
    struct prof_hash_entry **bucket = prof_hash_bucket(hash, entry->key);
    entry->same_bucket = *bucket;
    *bucket = entry;
}

bool prof_hash_init(struct prof_hash *hash, struct prof_arena *arena)
{
    *hash = (struct prof_hash){arena, prof_alloc(arena, 1 << PROF_HASH_FIRST_BITS, sizeof(void *)),
                               64 - PROF_HASH_FIRST_BITS, 0};
    return hash->buckets != NULL;
}

/* Where memory is short, records need it more, and the chains grow instead. */
static void grow_hash(struct prof_hash *hash, size_t old_size)
{
    size_t size = old_size << PROF_HASH_GROWTH_BITS;
    if (size * sizeof(void *) > prof_arena_left(hash->arena) / 8)
        return;
    struct prof_hash_entry **old = hash->buckets;
    hash->buckets = prof_alloc(hash->arena, size, sizeof(void *));
    hash->shift -= PROF_HASH_GROWTH_BITS;
    for (size_t i = 0; i < old_size; i++) {
        for (struct prof_hash_entry *entry = old[i], *next; entry; entry = next) {
            next = entry->same_bucket;
            link_entry(hash, entry);
        }
    }
}

void *prof_hash_add(struct prof_hash *hash, uint64_t key, size_t size)
{
    if (hash->count == (uint64_t)1 << (64 - hash->shift))
        grow_hash(hash, hash->count);
    struct prof_hash_entry *entry = prof_alloc(hash->arena, 1, size);
    if (entry) {
        entry->key = key;
        link_entry(hash, entry);
        hash->count++;
    }
    return entry;
}

void *prof_hash_get(struct prof_hash *hash, uint64_t key, size_t size)
{
    void *record = prof_hash_find(hash, key);
    return record ? record : prof_hash_add(hash, key, size);
}
