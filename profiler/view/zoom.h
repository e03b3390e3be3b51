/* The range of code that the slots cover. It lasts for one profile, and needs the lock. */
#ifndef PROF_VIEW_ZOOM_H
#define PROF_VIEW_ZOOM_H

#include "profiler/report/place.h"
#include "profiler/view/view.h"

#define PROF_NO_SLOT UINT32_MAX

struct prof_zoom {
    const struct prof_image *image; /* NULL for code outside all images */
    uint64_t origin;                /* the whole range's link address */
    uint64_t size;                  /* and its bytes */
    uint64_t offset;                /* of the first slot, from `origin` */
    uint32_t level;                 /* how often it is zoomed in */
    uint32_t threshold;
};

/* Works out the range that an action leads to. The present one stays until prof_zoom_adopt. */
enum prof_status prof_zoom_plan(const struct prof_tally *tally,
                                const struct prof_slots_options *options, struct prof_zoom *zoom);
void prof_zoom_adopt(const struct prof_zoom *zoom);

/* A slot has 1 << shift bytes. */
uint32_t prof_zoom_shift(const struct prof_zoom *zoom);

/* 128, but for a slot of under 128 bytes that has been spread. */
uint32_t prof_zoom_slots(const struct prof_zoom *zoom);

uint64_t prof_zoom_slot_address(const struct prof_zoom *zoom, uint32_t slot);

const char *prof_zoom_code_name(const struct prof_zoom *zoom);

/* Prints the addresses of `count` slots; the last address gives only its low digits. */
void prof_zoom_print_range(const struct prof_zoom *zoom, uint32_t first, uint32_t count);
uint32_t prof_zoom_range_columns(const struct prof_zoom *zoom);

/* Locates an interrupted site, and returns its slot or PROF_NO_SLOT. */
uint32_t prof_zoom_slot_of(const struct prof_zoom *zoom, const struct prof_site *site,
                           struct prof_place *place);

#endif
