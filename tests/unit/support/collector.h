/* A sink that collects what it gets, and an arena from the heap. */
#ifndef TESTS_COLLECTOR_H
#define TESTS_COLLECTOR_H

#include "profiler/base/arena.h"
#include "profiler/base/sink.h"

#include <stdlib.h>
#include <string.h>

/* Free `bytes`, which end in an extra zero. */
struct collector {
    struct prof_sink sink;
    char *bytes;
    size_t size, capacity;
};

static inline void collect(struct prof_sink *sink, const char *bytes, size_t count)
{
    struct collector *collector = (struct collector *)sink;
    if (collector->size + count >= collector->capacity)
        collector->bytes =
            realloc(collector->bytes, collector->capacity = 2 * (collector->size + count) + 1);
    memcpy(collector->bytes + collector->size, bytes, count);
    collector->bytes[collector->size += count] = '\0';
}

static inline struct collector new_collector(void)
{
    return (struct collector){.sink.write = collect, .bytes = calloc(1, 1), .capacity = 1};
}

/* Free its `start`. */
static inline struct prof_arena new_arena(size_t size)
{
    struct prof_arena arena;
    prof_arena_init(&arena, malloc(size), size);
    return arena;
}

#endif
