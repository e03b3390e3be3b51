/* An image's code as it should be in memory, for the plugin to compare with what runs. */
#ifndef HOST_CODE_H
#define HOST_CODE_H

#include "profiler/host/report/image_file.h"

/* Fills in a byte and an enum code_mark for each offset of the file's tables; both start as zeros.
 * If it `is_moved` from where it was linked, what a relocation may change is left unmarked. */
void code_copy(const struct image_file *file, bool is_moved, uint8_t *code, uint8_t *marks);

#endif
