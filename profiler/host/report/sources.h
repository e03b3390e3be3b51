/* Gathers the source files that a profile's samples touch, for its result folder. */
#ifndef HOST_SOURCES_H
#define HOST_SOURCES_H

#include "profiler/host/report/capture.h"

/* It reads the paths that the images' line tables give, so use it only on images that the user
 * built or chose. A relative path counts only in an image that is one of `guest_files`. */
void sources_add_copies(struct capture *capture, const struct file_set *guest_files,
                        struct file_set *copies);

#endif
