/* From a frame of a sample to its image, symbol and offset. */
#ifndef PROF_REPORT_PLACE_H
#define PROF_REPORT_PLACE_H

#include "profiler/core/machine.h"
#include "profiler/image/map.h"

struct prof_place {
    /* As it is printed: a return address is unchanged. Where other code has since replaced the
     * image, this is its link address. */
    uint64_t address;
    const struct prof_image *image; /* NULL outside all images */
    uint32_t offset;                /* of `address` in the image */
    uint32_t instruction;           /* an offset inside the frame's instruction, for lookups */
    struct prof_symbol symbol;      /* its name is NULL if there is none */
};

void prof_locate(uint64_t frame, struct prof_place *place);

/* Its file is NULL, and its line 0, if the place has none. */
PROF_INLINE struct prof_line prof_line_at(const struct prof_place *place)
{
    struct prof_line line;
    if (place->image && prof_tables_find_line(place->image->tables, place->instruction, &line))
        return line;
    return (struct prof_line){NULL, 0};
}

#endif
