/* Names code that had no tables when it ran, so that the capture lists no image for it. */
#ifndef HOST_UNLISTED_H
#define HOST_UNLISTED_H

#include "profiler/host/report/capture.h"
#include "profiler/host/report/image_file.h"

/* Adds a linked file as an image, which ran at its link address plus `bias`. If the capture shows
 * that it did not, the program ends. */
void unlisted_image_add(struct capture *capture, const struct image_file *file, uint64_t bias);

#endif
