/* Physical memory, by the page. All of it is mapped at DIRECT_MAP, not executable. */
#ifndef KERNEL_MEMORY_PAGES_H
#define KERNEL_MEMORY_PAGES_H

#include <stddef.h>
#include <stdint.h>

#define PAGE_SIZE ((size_t)4096)
#define MIB ((size_t)1 << 20)
#define DIRECT_MAP 0xFFFF800000000000U

static inline size_t pages_for(size_t bytes)
{
    return bytes / PAGE_SIZE + (bytes % PAGE_SIZE != 0);
}

static inline void *physical_to_pointer(uint64_t physical)
{
    return (void *)(DIRECT_MAP + physical);
}

static inline uint64_t pointer_to_physical(const void *pointer)
{
    return (uint64_t)pointer - DIRECT_MAP;
}

/* While booting: adds the whole pages of a physical range, or takes out all that it touches.
 * Memory above MAX_MEMORY is left unused. */
#define MAX_MEMORY ((uint64_t)16 << 30)
void pages_add(uint64_t start, uint64_t end);
void pages_reserve(uint64_t start, uint64_t end);

/* Takes a page below 1 MiB, and reserves the rest of that memory. 0 if there is none. */
uint64_t pages_take_real_mode_page(void);

/* `count` adjacent pages, not zeroed. NULL if there are none. Any part may be freed alone. */
void *pages_allocate(size_t count);
void pages_free(void *first, size_t count);

size_t pages_free_count(void);
size_t pages_total_count(void);

/* The most that one call of pages_allocate could give now. */
size_t pages_longest_run(void);

#endif
