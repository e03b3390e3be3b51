/* The files that modules may read, and their pack for our kernel. */
#ifndef HOST_INPUT_FILES_H
#define HOST_INPUT_FILES_H

#include "profiler/host/system/message.h"

struct input_file {
    const char *path; /* the same on the host and in the guest */
    GString *content; /* NULL while it is deferred */
};

/* Start it zeroed. */
struct input_files {
    struct input_file *files;
    size_t count;
    size_t size; /* of all contents */
};

/* Reads the file now, to its end. One that cannot be read, or is too large, ends the program. */
const GString *input_files_add(struct input_files *inputs, const char *path);

/* For a path that may name no file, or one that the module never opens. It cannot fail or wait,
 * and takes nothing out of a pipe: whatever could is deferred. */
void input_files_offer(struct input_files *inputs, const char *path);

/* Reads a deferred file as input_files_add does, for at most `timeout_seconds` unless that is 0. */
void input_files_load(struct input_files *inputs, size_t index, double timeout_seconds);

GString *input_files_pack(const struct input_files *inputs);

#endif
