/* Functions that a compiler or linker folded into one piece of code, since theirs was the same. */
#ifndef HOST_TWINS_H
#define HOST_TWINS_H

#include <glib.h>

#include "profiler/image/elf.h"
#include "profiler/image/name.h"
#include "profiler/image/tables.h"

#define OR_ANOTHER PROF_TWIN_SEPARATOR PROF_UNKNOWN_TWIN

/* From the start of each symbol that several functions share to their name, "a or b". */
GHashTable *twins_find(const struct prof_elf *elf, const struct prof_tables *tables);

#endif
