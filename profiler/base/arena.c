#include "profiler/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* The persistent part is a row of chunks, each of which starts with this. */
struct arena_chunk {
    _Alignas(16) size_t size; /* with the header */
    bool is_free;
};

void prof_arena_init(struct prof_arena *arena, void *block, size_t size)
{
    char *start = block;
    char *end = start;
    if (size >= 32) {
        end += size;
        start += -(uintptr_t)start & 15;
        end -= (uintptr_t)end & 15;
    }
    *arena = (struct prof_arena){start, start, start, end, end};
}

size_t prof_arena_left(const struct prof_arena *arena)
{
    return (size_t)(arena->persistent - arena->scratch_end);
}

size_t prof_arena_room(const struct prof_arena *arena)
{
    return (size_t)(arena->persistent - arena->start);
}

/* By words, since a kernel's own memset often goes byte by byte. `size` is a multiple of 8. */
static void *zeroed_words(void *memory, size_t size)
{
    volatile uint64_t *words = memory;
    for (size_t i = 0; i < size / 8; i++)
        words[i] = 0;
    return memory;
}

void *prof_alloc(struct prof_arena *arena, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > prof_arena_left(arena))
        return NULL;
    size = (size + 7) & ~(size_t)7;
    char *memory = arena->scratch_end;
    arena->scratch_end += size;
    return zeroed_words(memory, size);
}

size_t prof_arena_mark(const struct prof_arena *arena)
{
    return (size_t)(arena->scratch_end - arena->scratch);
}

void prof_arena_release(struct prof_arena *arena, size_t mark)
{
    arena->scratch_end = arena->scratch + mark;
}

void *prof_arena_reserve(struct prof_arena *arena, size_t size)
{
    arena->scratch = arena->scratch_end = arena->start + size;
    return arena->start;
}

static struct arena_chunk *chunk_at(char *address)
{
    return (struct arena_chunk *)(void *)address;
}

/* Cuts `size` bytes off the end of the first free chunk that has them, or else off the gap. */
static char *take_chunk(struct prof_arena *arena, size_t size)
{
    for (char *at = arena->persistent; at != arena->end; at += chunk_at(at)->size) {
        if (chunk_at(at)->is_free && chunk_at(at)->size >= size)
            return at + (chunk_at(at)->size -= size);
    }
    return size <= prof_arena_left(arena) ? arena->persistent -= size : NULL;
}

void *prof_alloc_persistent(struct prof_arena *arena, size_t size)
{
    if (size > (size_t)(arena->end - arena->start))
        return NULL;
    size = sizeof(struct arena_chunk) + ((size + 15) & ~(size_t)15);
    char *memory = take_chunk(arena, size);
    if (!memory)
        return NULL;
    struct arena_chunk *chunk = zeroed_words(memory, size);
    chunk->size = size;
    return chunk + 1;
}

void prof_free_persistent(struct prof_arena *arena, const void *memory)
{
    if (!memory)
        return;
    ((struct arena_chunk *)memory)[-1].is_free = true;
    /* Free neighbours merge, and a free chunk beside the gap becomes part of it. */
    for (char *at = arena->persistent; at != arena->end; at += chunk_at(at)->size) {
        struct arena_chunk *chunk = chunk_at(at);
        while (chunk->is_free && at + chunk->size != arena->end &&
               chunk_at(at + chunk->size)->is_free)
            chunk->size += chunk_at(at + chunk->size)->size;
        if (chunk->is_free && at == arena->persistent)
            arena->persistent += chunk->size;
    }
}
