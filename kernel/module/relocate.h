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

#endif
