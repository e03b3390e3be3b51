/* Makes an image's tables from its ELF file: the library's own builder makes those that a kernel
 * could, and the optional parts are added to them. */
#ifndef HOST_TABLES_H
#define HOST_TABLES_H

#include "profiler/host/symbols/debug_file.h"
#include "profiler/host/symbols/debug_info.h"
#include "profiler/image/build/build.h"

struct tables_request {
    const char *path;             /* for messages, and to find a separate debug file */
    const GPtrArray *debug_paths; /* the values of --debug, or NULL */
    bool without_lines;
};

/* From the most that tables can hold to the least. */
enum tables_detail {
    TABLES_WITH_CALLS,
    TABLES_WITH_NAMES,
    TABLES_PLAIN
};

struct tables_source {
    struct tables_request request;
    struct debug_file debug;
    struct linked_file linked;
    struct prof_build build; /* its output is the plain tables */
    struct debug_info info;
};

/* The file may be damaged. A linked program keeps its addresses, and its tables get checksums.
 * Returns what is wrong, as in "has no code", or NULL. Clear the source either way. */
const char *tables_read(struct tables_source *source, const GString *file,
                        struct tables_request request);
void tables_source_clear(struct tables_source *source);

/* To be freed with g_free. */
struct prof_tables *tables_make(const struct tables_source *source, enum tables_detail detail);

/* A separate debug file has its sections of code, but not their bytes. */
bool holds_code(const struct prof_elf *elf);

/* One note for each thing that the image lost. Debug data that is simply absent gets one only with
 * `expects_debug_data`. */
void tables_print_notes(const struct tables_source *source, bool expects_debug_data);

/* Replaces any tables that were appended to an object, for the kernel's loader to take. */
void tables_append(GString *object, const struct prof_tables *tables);

#endif
