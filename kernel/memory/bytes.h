/* The four functions that the compiler may call anywhere, interrupt handlers included, so they use
 * no SSE. Modules get the same ones. */
#ifndef KERNEL_MEMORY_BYTES_H
#define KERNEL_MEMORY_BYTES_H

#include <stddef.h>

void *memcpy(void *restrict to, const void *restrict from, size_t count);
void *memmove(void *to, const void *from, size_t count);
void *memset(void *to, int value, size_t count);
int memcmp(const void *left, const void *right, size_t count);

#endif
