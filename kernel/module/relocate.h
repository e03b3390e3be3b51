/* Turns a laid-out object into the bytes of a run, by the System V x86-64 ABI's relocations. */
#ifndef KERNEL_MODULE_RELOCATE_H
#define KERNEL_MODULE_RELOCATE_H

#include "kernel/module/layout.h"

/* Checks the loaded sections' relocations, marks the symbols that they use and numbers the GOT's
 * entries. It is layout_plan's first step. */
bool relocate_survey(struct layout *layout);

/* Fills `image`, which is `layout->size` zeroed bytes, so that it runs at `base`. */
bool relocate_image(const struct layout *layout, uint64_t base, uint8_t *image);

/* Relocates `contents`, a copy of a section that is not loaded, as if it lay at `address`.
 * Returns false, silently, if its relocations are damaged. */
bool relocate_unloaded(const struct layout *layout, uint64_t base, uint32_t section,
                       uint64_t address, uint8_t *contents);

/* In `file`, a copy of the object, points the code's jumps and calls at their targets. */
void relocate_jumps(const struct layout *layout, uint64_t base, uint8_t *file);

/* linked_view.c: the object as prof_make_tables wants it, with final addresses in its section
 * headers, and with jumps, unwind data and .debug_line relocated. `memory` is aligned to 8. */
size_t linked_view_size(const struct object *object);
void linked_view_make(const struct layout *layout, uint64_t base, void *memory);

#endif
