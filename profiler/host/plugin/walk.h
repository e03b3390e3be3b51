/* From a block to its callers. Hold the recorder's lock. */
#ifndef PLUGIN_WALK_H
#define PLUGIN_WALK_H

#include "profiler/host/plugin/entries.h"

/* What a CPU was as a block started. Its stack must not have changed above `start.rsp` since. */
struct snapshot {
    const struct block *block;
    struct walk_start start;
    uint64_t space;
    bool has_registers; /* else the two above are an earlier block's */
    const struct pending_entry *pending;
};

struct walk {
    struct prof_walk result;
    bool reaches_user;
    uint32_t program; /* the image of the outermost frame in ring 3, or NO_IMAGE */
    uint64_t callers[PROF_MAX_DEPTH];
};

void walks_start(void);

/* For a function's entry that runs for the first time. */
void walk_note_function(unsigned cpu, const struct block *previous, const struct block *block);

void walk_stack(struct walk *walk, unsigned cpu, const struct snapshot *snapshot);

/* How a sample stores a pc: by its image, since programs share addresses; or by its group. */
uint64_t walk_stored_pc(const struct code_place *place, uint64_t pc);

#endif
