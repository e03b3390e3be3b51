/* An ELF file that may be one of a capture's images, with its tables. */
#ifndef HOST_IMAGE_FILE_H
#define HOST_IMAGE_FILE_H

#include "profiler/host/symbols/tables.h"
#include "profiler/host/system/file.h"
#include "profiler/image/elf.h"
#include "profiler/image/map.h"

struct image_file {
    char *path;       /* for messages */
    char *name;       /* the path's last part, without the extension */
    char *debug_path; /* its separate debug file, or NULL */
    GString *content;
    bool is_object;
    const struct prof_tables *tables;
    struct prof_image_id id;
};

enum image_notes {
    NOTE_NOTHING,
    NOTE_DAMAGE,
    NOTE_MISSING_DEBUG_DATA /* as well */
};

/* Copies the content. Returns NULL and sets `problem`, as in "is not an ELF file". */
struct image_file *image_file_new(const GString *content, struct tables_request request,
                                  enum image_notes notes, const char **problem);
void image_file_free(void *file);

/* From a link address to the end of its section. Empty unless that is code. */
struct prof_bytes image_file_code_at(const struct image_file *file, uint64_t address);

uint64_t image_file_entry(const struct image_file *file);

#endif
