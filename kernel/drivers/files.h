/* Modules and scripts: GRUB's `module2 PATH NAME` and QEMU's fw_cfg files `opt/tickprof/NAME`.
 * The list is made at boot, sorted by name, and never changes. A fw_cfg file hides one of the same
 * name on the ISO. */
#ifndef KERNEL_DRIVERS_FILES_H
#define KERNEL_DRIVERS_FILES_H

#include "profiler/base/text.h"

#define FILE_NAME_SIZE 64

struct file {
    const struct file *next;
    char name[FILE_NAME_SIZE];
    const uint8_t *bytes; /* aligned to a page; NULL if there was no memory for the file */
    size_t size;
    bool from_host; /* by fw_cfg */
};

void files_init(void);

/* The first file; the rest follow through `next`. */
const struct file *files(void);

/* NULL if there is none of exactly this name. */
const struct file *file_named(struct prof_text name);

#endif
