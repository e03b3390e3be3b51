/* From an ELF file to its tables, on the host. A failure ends the program. */
#ifndef TESTS_IMAGE_FILES_H
#define TESTS_IMAGE_FILES_H

#include "profiler/image/build/build.h"
#include "profiler/image/tables.h"

/* The caller may free `file` and `output`. */
struct prof_elf read_elf(const char *path);
struct prof_build build_tables(struct prof_elf elf);

#endif
