/* The kernel's own heap. Modules have another, in libc/arena.h. */
#ifndef KERNEL_MEMORY_HEAP_H
#define KERNEL_MEMORY_HEAP_H

#include <stddef.h>

/* Zeroed, and aligned to 64. NULL if there is no memory. */
void *heap_allocate(size_t size);

/* NULL is harmless. */
void heap_free(void *memory);

#endif
