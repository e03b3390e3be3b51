/* The port's block, in three parts: [ sample arrays | scratch -> ... <- kept ].
 * Every function needs the library's lock. Memory is aligned to 8 bytes. */
#ifndef PROF_CORE_MEMORY_H
#define PROF_CORE_MEMORY_H

#include <stddef.h>

void prof_memory_init(void *block, size_t size);

/* Zeroed memory, aligned to 16, that lasts until prof_exit. NULL if there is no room. */
void *prof_keep(size_t size);

/* Zeroed memory for `count` items that lasts until prof_unlock. NULL if there is no room. */
void *prof_scratch(size_t count, size_t item_size);
size_t prof_scratch_left(void);

/* Releasing gives back all the scratch memory taken since the mark. */
size_t prof_scratch_mark(void);
void prof_scratch_release(size_t mark);
void prof_scratch_reset(void);

/* What the sample arrays and the scratch space have between them. */
size_t prof_memory_free(void);

/* Gives the start of the block to the sample arrays, in place of the ones before. */
void *prof_memory_for_samples(size_t size);

#endif
