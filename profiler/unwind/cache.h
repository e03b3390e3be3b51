/* One CPU's memory of the rules that it looked up. It is part of unwind.c.
 *
 * A pc's hash chooses a set of entries. Each entry also links to that of its latest caller. A walk
 * mostly follows those links, so its cost does not depend on which pcs share a set. A link is only
 * a guess: compare its pc. */
#ifndef PROF_UNWIND_CACHE_H
#define PROF_UNWIND_CACHE_H

#include "profiler/unwind/step.h"

#define PROF_CACHE_WAYS 4
#define PROF_CACHE_SET_SIZE (PROF_CACHE_WAYS * sizeof(struct prof_cache_entry))
#define PROF_CACHE_HASH 0x61C88647U /* 2^32 over the golden ratio's square */

/* The size of a frame that has no fixed one. No stack holds it, so it stops the short loop. */
#define PROF_NO_FRAME_SIZE ((uint64_t)1 << 62)

struct prof_cache_entry {
    uint64_t pc; /* 0 in an unused entry, whose rule is that of a zero return address */
    struct prof_cache_entry *caller;
    uint64_t frame_size; /* of a frame that is found from rsp and holds any saved rbp */
    struct prof_rule rule;
};

PROF_INLINE struct prof_cache_entry *cache_set(const struct prof_unwind_cache *cache, uint64_t pc)
{
    uint32_t hash = (uint32_t)pc * PROF_CACHE_HASH;
    size_t offset = (hash * cache->size >> 32) / PROF_CACHE_SET_SIZE * PROF_CACHE_SET_SIZE;
    return (struct prof_cache_entry *)((char *)cache->entries + offset);
}

/* NULL if the pc has no entry. */
static inline struct prof_cache_entry *find_cache_entry(const struct prof_unwind_cache *cache,
                                                        uint64_t pc)
{
    struct prof_cache_entry *entry = cache_set(cache, pc);
#if !PROF_FOR_SIZE
#pragma GCC unroll 4
#endif
    for (int way = 0; way < PROF_CACHE_WAYS; way++, entry++)
        if (PROF_LIKELY(entry->pc == pc))
            return entry;
    return NULL;
}

PROF_INLINE struct prof_rule rule_at(const struct prof_image_map *map, uint64_t address)
{
    const struct prof_mapping *mapping = prof_mapping_at(map, address);
    if (!mapping)
        return (struct prof_rule){.kind = PROF_RULE_NO_CODE};
    return prof_tables_find_rule(mapping->image->tables, (uint32_t)(address - mapping->start));
}

static PROF_NOINLINE struct prof_rule rule_of_caller(const struct prof_image_map *map, uint64_t pc)
{
    const struct prof_mapping *mapping = prof_mapping_at(map, pc);
    if (!pc || (mapping && prof_tables_is_entry_alone(mapping->image->tables,
                                                      (uint32_t)(pc - mapping->start))))
        return (struct prof_rule){.kind = PROF_RULE_NO_CALL};
    return rule_at(map, prof_pc_instruction(pc));
}

static inline uint64_t frame_size_of(const struct prof_rule *rule)
{
    bool has_size = rule->kind == PROF_RULE_RSP && rule->cfa_offset >= PROF_WORD &&
                    rule->rbp_slot <= PROF_SLOT_LIVE &&
                    -rule->rbp_slot * PROF_WORD <= rule->cfa_offset;
    return has_size ? (uint64_t)rule->cfa_offset : PROF_NO_FRAME_SIZE;
}

/* Takes the first unused entry of the pc's set. Those of a full set give way in turn. */
static inline struct prof_cache_entry *add_cache_entry(struct prof_unwind_cache *cache, uint64_t pc,
                                                       struct prof_rule rule)
{
    struct prof_cache_entry *entry = cache_set(cache, pc);
    if (entry[PROF_CACHE_WAYS - 1].pc)
        entry += cache->evictions++ % PROF_CACHE_WAYS;
    else
        while (entry->pc)
            entry++;
    *entry = (struct prof_cache_entry){pc, entry, frame_size_of(&rule), rule};
    if (rule.kind == PROF_RULE_RBP && rule.cfa_offset == PROF_FRAME_POINTER_SIZE &&
        rule.rbp_slot == PROF_SLOT_FRAME_POINTER)
        entry->rule.kind = PROF_RULE_PLAIN_RBP;
    return entry;
}

#endif
