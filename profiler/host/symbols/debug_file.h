/* Finds the debug data of a program from which it was stripped. */
#ifndef HOST_DEBUG_FILE_H
#define HOST_DEBUG_FILE_H

#include <glib.h>
#include <stdbool.h>

struct debug_file {
    char *path;       /* of the one found; or else of one that is another build's; or NULL */
    GString *content; /* NULL unless one was found */
    bool is_sure;     /* a build ID or a checksum agrees, and not only the symbols */
};

/* It tries the `given` paths (or NULL), then .gnu_debuglink, the build ID, and the program's own
 * name with .debug, .dbg or .sym. A file counts only if it has the program's symbols. */
struct debug_file debug_file_find(const char *path, const GString *program, const GPtrArray *given);

#endif
