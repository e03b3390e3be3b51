/* The comments of a pprof file, where the library notes how a profile was taken. */
#ifndef HOST_PPROF_COMMENTS_H
#define HOST_PPROF_COMMENTS_H

#include "profiler/host/system/message.h"

/* Appends one comment a line. A damaged file gives those that can be read, and false. */
bool pprof_read_comments(const GString *file, GString *lines);

void pprof_add_comment(GString *file, const char *comment);

#endif
