/* An object as the profiler's table builder wants it: with final addresses in its section headers,
 * and with .eh_frame and .debug_line relocated. It is part of the linker, and knows no kernel. */
#ifndef KERNEL_MODULE_LINKED_VIEW_H
#define KERNEL_MODULE_LINKED_VIEW_H

#include "kernel/module/layout.h"
#include "profiler/image/elf.h"

struct linked_view {
    struct prof_elf elf;
    bool unwind_damaged, lines_damaged; /* the section is left empty */
};

size_t linked_view_size(const struct object *object);

/* `memory` has linked_view_size bytes, is aligned to 8 and outlives the view. */
struct linked_view linked_view_make(const struct layout *layout, uint64_t base, void *memory);

#endif
