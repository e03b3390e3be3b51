/* The files of --symbols. */
#ifndef HOST_GIVEN_FILES_H
#define HOST_GIVEN_FILES_H

#include "profiler/host/report/image_file.h"

struct given_file {
    struct image_file *file;
    char *task; /* as in TASK=FILE; or NULL */
    bool has_address;
    uint64_t address; /* where the lowest of its segments runs */
};

/* From the values of --symbols and --debug. A file that cannot be used ends the program. */
GArray *given_files_read(const GPtrArray *options, const GPtrArray *debug_paths);

/* How far from its link address it runs. */
uint64_t given_file_bias(const struct given_file *given);

#endif
