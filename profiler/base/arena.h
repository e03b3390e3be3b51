/* One block of memory, in three parts: [ reserved | scratch -> ... <- persistent ].
 *
 * The reserved part holds the sample arrays. Scratch memory is a stack, which lasts for one
 * command. Persistent memory lasts until it is freed. Allocations come zeroed, or are NULL. */
#ifndef PROF_BASE_ARENA_H
#define PROF_BASE_ARENA_H

#include <stddef.h>

struct prof_arena {
    char *start, *scratch, *scratch_end, *persistent, *end;
};

void prof_arena_init(struct prof_arena *arena, void *block, size_t size);

/* Scratch memory for `count` items, aligned to 8. */
void *prof_alloc(struct prof_arena *arena, size_t count, size_t item_size);

/* Releasing frees all the scratch memory taken since the mark. The mark 0 is before any. */
size_t prof_arena_mark(const struct prof_arena *arena);
void prof_arena_release(struct prof_arena *arena, size_t mark);

/* Aligned to 16. Freeing NULL does nothing. */
void *prof_alloc_persistent(struct prof_arena *arena, size_t size);
void prof_free_persistent(struct prof_arena *arena, const void *memory);

/* The bytes that no part holds. */
size_t prof_arena_left(const struct prof_arena *arena);

/* The bytes that are not persistent. */
size_t prof_arena_room(const struct prof_arena *arena);

/* Makes the reserved part this large, and frees all scratch memory. It is not zeroed. */
void *prof_arena_reserve(struct prof_arena *arena, size_t size);

#endif
