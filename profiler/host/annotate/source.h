/* Finds and reads a source file that debug data names. */
#ifndef HOST_SOURCE_H
#define HOST_SOURCE_H

#include "profiler/host/system/message.h"

struct source_text {
    GStrv lines; /* with no tabs; NULL if it was not found */
    uint32_t line_count;
    char *path;
    bool is_copy; /* the result's own, so it is what was compiled */
};

/* It tries the copy in `result_folder` (or NULL), then each of `folders` with ever less of the
 * path, then the path itself. */
struct source_text source_read(const char *path, const GPtrArray *folders,
                               const char *result_folder);

#endif
