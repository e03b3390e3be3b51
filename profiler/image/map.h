/* Which image's code lies at which address. Lookups are legal in the tick. */
#ifndef PROF_IMAGE_MAP_H
#define PROF_IMAGE_MAP_H

#include "profiler/image/tables.h"

/* One for each set of tables, however often it is attached. It lasts until prof_exit. */
struct prof_image {
    struct prof_image *next;
    const struct prof_tables *tables;
    uint32_t index; /* from 0, in the order of attachment */
    uint32_t code_size;
    uint64_t code_address; /* the link address of offset 0 */
    char name[64];
};

struct prof_mapping {
    struct prof_mapping *next;
    const struct prof_image *image;
    uint64_t start; /* where offset 0 runs */
    uint32_t size;
};

/* The first image; the rest follow through `next`. */
const struct prof_image *prof_images(void);

/* The newest mapping; the rest follow through `next`. */
const struct prof_mapping *prof_mappings(void);

/* NULL if the address is in no image's code. */
const struct prof_mapping *prof_mapping_at(uint64_t address);

/* prof_attach_tables, for a caller that holds the library's lock. */
enum prof_status prof_map_attach(const char *name, const void *tables, uint64_t bias);

void prof_map_reset(void);

#endif
