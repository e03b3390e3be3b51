/* The module loader's steps on the host, in blocks of exactly the sizes that they ask for. */
#ifndef TESTS_LINKER_H
#define TESTS_LINKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct linking {
    bool loaded, unwind_damaged, lines_damaged;
};

/* Every undefined symbol is bound to `export_address`, or is missing if that is 0. */
struct linking link_on_host(const void *bytes, size_t size, uint64_t export_address);

#endif
