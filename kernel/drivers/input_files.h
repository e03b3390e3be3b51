/* The files that the launcher gave for modules to read. They are loaded at boot, and never change.
 */
#ifndef KERNEL_DRIVERS_INPUT_FILES_H
#define KERNEL_DRIVERS_INPUT_FILES_H

#include "profiler/base/input_pack.h"

void input_files_init(void);

/* NULL if no file has this path. "./" and doubled slashes make no difference. */
const struct prof_input *input_file_named(const char *path);

uint32_t input_file_index(const struct prof_input *file);

/* They start a page, and a write to them faults. */
const char *input_file_bytes(const struct prof_input *file);

#endif
