/* An ELF file that may be one of a capture's images, with its tables. */
#ifndef HOST_IMAGE_FILE_H
#define HOST_IMAGE_FILE_H

#include "profiler/host/system/file.h"
#include "profiler/image/map.h"

struct image_file {
    char *path; /* for messages */
    char *name; /* the path's last part, without the extension */
    GString *content;
    bool is_object;
    const struct prof_tables *tables;
    struct prof_image_id id;
};

/* Copies the content. Returns NULL and sets `problem`, as in "is not an ELF file". */
struct image_file *image_file_new(const char *path, const GString *content, const char **problem);
void image_file_free(void *file);

#endif
