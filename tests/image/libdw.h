#ifndef TESTS_IMAGE_LIBDW_H
#define TESTS_IMAGE_LIBDW_H

#include "profiler/image/tables.h"

/* Prints how the rows compare with libdw's at every byte of code. */
void compare_with_libdw(const char *path, const struct prof_tables *tables);

#endif
