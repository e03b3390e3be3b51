#include "profiler/core/memory.h"

#include <stdint.h>

static struct {
    char *start;
    char *samples_end;
    char *scratch_end;
    char *kept;
} memory_block;

void prof_memory_init(void *block, size_t size)
{
    char *start = block;
    char *end = start;
    if (size >= 32) {
        end += size;
        start += -(uintptr_t)start & 15;
        end -= (uintptr_t)end & 15;
    }
    memory_block.start = memory_block.samples_end = memory_block.scratch_end = start;
    memory_block.kept = end;
}

size_t prof_scratch_left(void)
{
    return (size_t)(memory_block.kept - memory_block.scratch_end);
}

/* By words, since a kernel's own memset often goes byte by byte. `size` is a multiple of 8. */
static void *zeroed_words(void *memory, size_t size)
{
    volatile uint64_t *words = memory;
    for (size_t i = 0; i < size / 8; i++)
        words[i] = 0;
    return memory;
}

void *prof_keep(size_t size)
{
    if (size > (prof_scratch_left() & ~(size_t)15))
        return NULL;
    size = (size + 15) & ~(size_t)15;
    memory_block.kept -= size;
    return zeroed_words(memory_block.kept, size);
}

void *prof_scratch(size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > prof_scratch_left())
        return NULL;
    size = (size + 7) & ~(size_t)7;
    char *memory = memory_block.scratch_end;
    memory_block.scratch_end += size;
    return zeroed_words(memory, size);
}

size_t prof_scratch_mark(void)
{
    return (size_t)(memory_block.scratch_end - memory_block.samples_end);
}

void prof_scratch_release(size_t mark)
{
    memory_block.scratch_end = memory_block.samples_end + mark;
}

void prof_scratch_reset(void)
{
    memory_block.scratch_end = memory_block.samples_end;
}

size_t prof_memory_free(void)
{
    return (size_t)(memory_block.kept - memory_block.start);
}

void *prof_memory_for_samples(size_t size)
{
    memory_block.samples_end = memory_block.scratch_end = memory_block.start + size;
    return memory_block.start;
}
