/* One run's heap. It has addresses of its own, far from all else, so that an overrun spoils only
 * that run, and one unmapping frees all of it. Sizes are in bytes. */
#ifndef KERNEL_LIBC_ARENA_H
#define KERNEL_LIBC_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARENA_ALIGNMENT 16
#define ARENA_BINS 128
#define ARENA_QUICK_LISTS 34

struct block;

struct arena {
    struct block *start;
    struct block *top; /* a header after the last block; from there to `end` nothing is in use */
    struct block *end;
    struct block *quick[ARENA_QUICK_LISTS]; /* small freed blocks by size, not yet joined */
    struct block *bins[ARENA_BINS];         /* free blocks by size class */
    uint64_t filled_bins[ARENA_BINS / 64];
};

/* `arena` is zeroed. No two open arenas have the same `number`. */
void arena_open(struct arena *arena, uint32_t number);
void arena_close(struct arena *arena);

/* `alignment` is a power of two. These two return NULL if there is no memory. */
void *arena_allocate(struct arena *arena, size_t size);
void *arena_allocate_aligned(struct arena *arena, size_t alignment, size_t size);

/* These end the run if `memory` is not a block in use. */
void arena_free(struct arena *arena, void *memory);
size_t arena_usable_size(const struct arena *arena, void *memory);
bool arena_resize_in_place(struct arena *arena, void *memory, size_t size);

#endif
