/* A result: a folder of exports, with result.txt, which says how `run` made them.
 *
 * result.txt is lines of key=value. It holds the checksum of its profile.csv, so it is never
 * believed of a profile that was saved over that one later. */
#ifndef HOST_RESULT_H
#define HOST_RESULT_H

#include <stdint.h>

#include "profiler/host/folder.h"
#include "profiler/host/function_times.h"

#define RESULT_CSV "profile.csv"
#define RESULT_SVG "profile.svg"
#define SECTIONS_CSV "sections.csv"
#define PARTIAL_FOLDER "partial"

struct run_facts {
    char mode[16]; /* empty if unknown */
    uint32_t rate, repeats;
    int status;       /* the launcher's */
    bool is_complete; /* every repeat ran to its end */
};

struct result {
    const char *folder;
    struct run_facts facts;
    struct function_times times;
};

/* Replaces the folder's result with `exports`. A failed run's goes to a subfolder instead, if it
 * would replace a good one. Returns the folder written, to be freed, or NULL after a message. */
char *result_save(const char *folder, struct file_set *exports, struct run_facts facts);

/* Also reads a folder made by `extract` or `boot`. One that cannot be read ends the program. */
void result_load(const char *folder, struct result *result);

#endif
