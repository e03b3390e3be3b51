/* A set-associative, write-back, write-allocate cache that replaces the least recently used line.
 * With a page for a line, it is a TLB. */
#ifndef PLUGIN_CACHE_H
#define PLUGIN_CACHE_H

#include "profiler/x86/pmu/shared_counts.h"

#define CACHE_DEFAULT_SHAPE ((struct prof_cache_shape){.size = 32768, .ways = 8, .line_size = 64})

struct cache {
    uint64_t *lines; /* set after set, the most recently used line first */
    uint32_t ways, set_mask, line_shift;
};

struct cache_result {
    uint32_t misses, write_backs; /* in lines */
};

/* Reads SIZE[,WAYS[,LINE]], as in "32K,8,64"; a colon does for a comma. What is left out keeps its
 * value. Returns NULL, or what is wrong, as a phrase. */
const char *cache_parse_shape(const char *text, struct prof_cache_shape *shape);

/* False if there is no memory. */
bool cache_create(struct cache *cache, struct prof_cache_shape shape);
void cache_destroy(struct cache *cache);

/* Forgets every line. */
void cache_clear(struct cache *cache);

struct cache_result cache_access(struct cache *cache, uint64_t address, uint32_t size,
                                 bool is_store);

#endif
