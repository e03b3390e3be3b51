/* The kernel makes few allocations, so each gets whole pages. A header keeps their number. */
#include "kernel/memory/heap.h"

#include "kernel/memory/bytes.h"
#include "kernel/memory/pages.h"

#define HEADER_SIZE 64

void *heap_allocate(size_t size)
{
    size_t count = size < MAX_MEMORY ? pages_for(HEADER_SIZE + size) : 0;
    size_t *header = pages_allocate(count);

    if (!header)
        return NULL;
    *header = count;
    return memset((uint8_t *)header + HEADER_SIZE, 0, size);
}

void heap_free(void *memory)
{
    if (!memory)
        return;
    size_t *header = (size_t *)((uint8_t *)memory - HEADER_SIZE);
    pages_free(header, *header);
}
