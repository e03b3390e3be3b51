/* A hash table of records in scratch memory, and a checksum. */
#ifndef PROF_BASE_HASH_H
#define PROF_BASE_HASH_H

#include "profiler/base/arena.h"
#include "profiler/base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

/* The first member of every record. */
struct prof_hash_entry {
    uint64_t key;
    struct prof_hash_entry *same_bucket;
};

struct prof_hash {
    struct prof_arena *arena;
    struct prof_hash_entry **buckets;
    uint32_t shift;
    uint32_t count;
};

/* It grows as records are added. False if scratch memory has run out. */
bool prof_hash_init(struct prof_hash *hash, struct prof_arena *arena);

/* The record of that key; a new one has `size` bytes, zeroed. NULL if scratch memory has run out.
 */
void *prof_hash_get(struct prof_hash *hash, uint64_t key, size_t size);
/* The same for a key that is known to be new. */
void *prof_hash_add(struct prof_hash *hash, uint64_t key, size_t size);

PROF_INLINE struct prof_hash_entry **prof_hash_bucket(const struct prof_hash *hash, uint64_t key)
{
    return &hash->buckets[(key * 0x9E3779B97F4A7C15U) >> hash->shift];
}

PROF_INLINE void *prof_hash_find(const struct prof_hash *hash, uint64_t key)
{
    struct prof_hash_entry *entry = *prof_hash_bucket(hash, key);
    while (entry && entry->key != key)
        entry = entry->same_bucket;
    return entry;
}

/* zlib's CRC-32. Start with `crc` 0, and pass each result on with the next bytes. */
uint32_t prof_crc32(uint32_t crc, const void *bytes, size_t count);

#endif
