/* The comments of a pprof file, where the library notes how a profile was taken. */
#ifndef HOST_PPROF_COMMENTS_H
#define HOST_PPROF_COMMENTS_H

#include "profiler/host/buffer.h"

/* Adds each comment as a line. A damaged file gives those that can be read. */
void pprof_read_comments(const struct buffer *file, struct buffer *lines);

#endif
