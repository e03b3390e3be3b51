/* A capture in the launcher's memory: its bytes, and the profile that they hold. */
#ifndef HOST_CAPTURE_H
#define HOST_CAPTURE_H

#include "profiler/host/report/image_file.h"
#include "profiler/profile/capture.h"

struct capture {
    GString *bytes;
    struct prof_profile profile; /* its images have no tables until images_name */
    struct prof_arena arena;     /* holds the profile, and has room for any view of it */
    GPtrArray *files;            /* struct image_file: those that images_name has read */
};

/* Room for any profile and its views. A failure ends the program. */
void capture_map_arena(struct prof_arena *arena);

/* Copies the bytes. Returns NULL and sets `problem`, as in "is cut short". */
struct capture *capture_new(const GString *bytes, const char **problem);
void capture_free(struct capture *capture);

/* Lists a file that the capture did not, as its last image. It gets no mapping. */
struct prof_image *capture_add_image(struct capture *capture, const struct image_file *file);

/* From a result folder, a .tick file, or a serial log's last capture. Sets `folder` to the result
 * folder, to be freed, or to NULL if the source is not one. A failure ends the program. */
struct capture *capture_load(const char *source, char **folder);

#endif
