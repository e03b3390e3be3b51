/* Builds modules from the user's files. A failure shows the tool's output and ends the program. */
#ifndef HOST_COMPILE_H
#define HOST_COMPILE_H

#include "profiler/host/cli/options.h"

/* True for source, an object or an archive, by the name's extension. */
bool is_module_input(const char *path);

/* Compiles the sources, and links them and the other files into one relocatable object. */
GString *compile_module(const struct options *options, char *const *files, size_t count);

/* What the guest calls a file: its base name without the extension. Free the result. */
char *guest_name(const char *path);

#endif
