/* The paths that debug data means by its numbers for files, spelled as the tables spell them. */
#ifndef HOST_SOURCE_PATHS_H
#define HOST_SOURCE_PATHS_H

#include <glib.h>

#include "profiler/image/build/line_unit.h"

struct source_paths {
    struct prof_line_sections sections;
    GHashTable *units; /* from a unit's offset to a GPtrArray of its paths */
    GStringChunk *strings;
};

/* The paths are kept in `strings`, each once. */
void source_paths_init(struct source_paths *paths, const struct prof_elf *elf,
                       GStringChunk *strings);
void source_paths_clear(struct source_paths *paths);

/* Before DWARF 5, paths are relative to the `folder` where the compiler ran. This maps each of a
 * unit's to its full path, or to NULL once two units mean different files by it. */
void source_paths_resolve(struct source_paths *paths, uint64_t unit, const char *folder,
                          GHashTable *full_paths);

/* `unit` is an offset in .debug_line. NULL if there is no such file. */
const char *source_path(struct source_paths *paths, uint64_t unit, uint64_t file);

#endif
