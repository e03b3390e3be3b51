/* A copy of an ELF file as the table builder and libdw want it: with final addresses, and with
 * debug sections that are present and not compressed. */
#ifndef HOST_LINKED_H
#define HOST_LINKED_H

#include <glib.h>

#include "profiler/image/elf.h"

/* Tables know code by its offset, so they serve wherever an object is loaded. */
#define ANY_MODULE_ADDRESS 0x10000000

struct linked_file {
    GString *bytes;
    struct prof_elf elf; /* of those bytes */
};

/* The file may be damaged. An object is placed as the kernel's loader would, with its code at
 * `module_address` (not 0). `debug` is its separate debug file, or NULL. Returns NULL, or what is
 * wrong, as in "is not an ELF file". Free `linked->bytes` either way. */
const char *linked_file_make(struct linked_file *linked, const GString *file, const GString *debug,
                             uint64_t module_address);

#endif
