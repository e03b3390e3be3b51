/* Gives a capture's images their tables. A file is used only if it is the build that ran. */
#ifndef HOST_IMAGES_H
#define HOST_IMAGES_H

#include "profiler/host/report/capture.h"
#include "profiler/host/report/given_files.h"

/* Where to look, in this order; the launcher's own kernel and demos come last. Each may be NULL. */
struct image_search {
    const GArray *given;                /* struct given_file; the capture takes their files */
    const struct file_set *guest_files; /* what the launcher gave to the kernel */
    const char *folder;                 /* a result folder */
    bool is_quiet;                      /* no note for an image that is not found */
};

/* A `given` file that does not fit ends the program. */
void images_name(struct capture *capture, const struct image_search *search);

/* NULL if the image was not found. */
const struct image_file *images_file_of(const struct capture *capture,
                                        const struct prof_image *image);

/* Adds the file of each image that was found, under its name in a result folder. */
void images_add_copies(const struct capture *capture, struct file_set *copies);

#endif
