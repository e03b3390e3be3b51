/* Makes an image's tables from its ELF file, with the library's own builder. */
#ifndef HOST_TABLES_H
#define HOST_TABLES_H

#include "profiler/image/build/build.h"

/* The file may be damaged. A linked program keeps its addresses, and its tables get checksums.
 * An object is placed as the kernel's loader would, with its code at `module_address` (not 0).
 *
 * Zero `build`, but for `without_lines`. Returns what is wrong, as in "has no code", or NULL: then
 * `output` holds the tables, to be freed with g_free, and prof_build_notes tells what they lack. */
const char *tables_from_elf(const void *file, size_t size, uint64_t module_address,
                            struct prof_build *build);

#endif
