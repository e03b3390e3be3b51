/* The range of code that the slots cover. */
#ifndef PROF_VIEW_ZOOM_H
#define PROF_VIEW_ZOOM_H

#include "profiler/view/page.h"

#define PROF_NO_SLOT UINT32_MAX

/* Works out the range that an action leads to. It leaves the present one as it is. */
enum prof_status prof_zoom_plan(struct prof_sink *out, const struct prof_tally *tally,
                                const struct prof_slots_options *options, struct prof_zoom *zoom);

uint64_t prof_zoom_slot_address(const struct prof_zoom *zoom, uint32_t slot);

const char *prof_zoom_code_name(const struct prof_zoom *zoom);

/* Prints the addresses of `count` slots; the last address gives only its low digits. */
void prof_put_zoom_range(struct prof_sink *out, const struct prof_zoom *zoom, uint32_t first,
                         uint32_t count);
uint32_t prof_zoom_range_columns(const struct prof_zoom *zoom);

/* The slot of a location that was interrupted, or PROF_NO_SLOT. */
uint32_t prof_zoom_slot_of(const struct prof_zoom *zoom, const struct prof_tally *tally,
                           const struct prof_location *location);

#endif
