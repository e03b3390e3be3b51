/* Compares what is in the guest's memory with an image's code. Hold the recorder's lock. */
#ifndef PLUGIN_COMPARE_H
#define PLUGIN_COMPARE_H

#include "profiler/host/plugin/place.h"

/* In bytes. A few that a breakpoint has replaced do not count as differing. */
struct likeness {
    size_t compared, differing;
};

/* Each takes the bytes of the place's image that are marked `least` or better. */
struct likeness compare_bytes(const struct code_place *place, uint64_t address,
                              struct prof_bytes running, enum code_mark least);

/* For a search, which rules out most places at the first byte. The place must hold `address`. */
bool is_ruled_out(const struct code_place *place, uint64_t address, struct prof_bytes running);

/* These leave out the pages that are not mapped. */
struct likeness compare_memory(unsigned cpu, const struct code_place *place, uint64_t address,
                               uint64_t size, enum code_mark least);
struct likeness compare_page(unsigned cpu, const struct code_place *place, uint64_t address,
                             enum code_mark least);
/* Its functions; or all of its code, if it has none. */
struct likeness compare_image(unsigned cpu, const struct code_place *place);

PROF_INLINE bool is_same(struct likeness sum)
{
    return sum.compared && !sum.differing;
}

PROF_INLINE bool is_nearly_same(struct likeness sum)
{
    return sum.differing * 4 <= sum.compared;
}

#endif
