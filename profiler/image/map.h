/* Which image's code lies at which address. */
#ifndef PROF_IMAGE_MAP_H
#define PROF_IMAGE_MAP_H

#include "profiler/image/pc.h"
#include "profiler/image/tables.h"

/* One program or module, however often it is mapped. */
struct prof_image {
    struct prof_image *next;
    const struct prof_tables *tables; /* &prof_no_tables if they are gone, or not yet found */
    struct prof_image_id id;          /* set only once `tables` cannot tell it, and in a capture */
    uint32_t index;                   /* from 0, rising along `next` */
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

struct prof_image_map {
    struct prof_image *images;     /* the oldest first */
    struct prof_mapping *mappings; /* the newest first */
};

/* NULL if the address is in no image's code. Legal in the tick. */
PROF_INLINE const struct prof_mapping *prof_mapping_at(const struct prof_image_map *map,
                                                       uint64_t address)
{
    const struct prof_mapping *mapping = map->mappings;
    while (mapping && address - mapping->start >= mapping->size)
        mapping = mapping->next;
    return mapping;
}

/* ---- From a pc to its image, symbol and offset ---- */

struct prof_place {
    /* As it is printed: a return address is unchanged. Where other code has since replaced the
     * image, this is its link address. */
    uint64_t address;
    const struct prof_image *image; /* NULL outside all images */
    uint32_t offset;                /* of `address` in the image */
    uint32_t instruction;           /* the offset of prof_pc_instruction, for lookups */
    struct prof_symbol symbol;      /* its name is NULL if there is none */
};

void prof_locate(const struct prof_image_map *map, uint64_t pc, struct prof_place *place);

PROF_INLINE struct prof_line prof_line_at(const struct prof_place *place)
{
    return place->image ? prof_tables_find_line(place->image->tables, place->instruction)
                        : (struct prof_line){NULL, 0};
}

#endif
