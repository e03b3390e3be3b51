/* Adds the optional parts to an image's tables: readable names, and inlined calls. */
#ifndef HOST_PARTS_H
#define HOST_PARTS_H

#include "profiler/host/symbols/debug_info.h"

/* Returns new tables, to be freed with g_free; or NULL if they would pass 4 GiB. */
struct prof_tables *parts_add(const struct prof_tables *tables, const struct prof_elf *elf,
                              const struct debug_info *info, bool with_calls);

#endif
