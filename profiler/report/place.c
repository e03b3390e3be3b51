#include "profiler/report/place.h"

#include "profiler/sample/frame.h"

static const struct prof_image *image_of_lasting_address(uint64_t address)
{
    const struct prof_image *image = prof_images();
    while (image && address - prof_lasting_address(image->index, 0) >= image->code_size)
        image = image->next;
    return image;
}

void prof_locate(uint64_t frame, struct prof_place *place)
{
    uint64_t address = prof_frame_address(frame);
    uint64_t instruction = prof_frame_instruction(frame);
    const struct prof_mapping *mapping = prof_mapping_at(instruction);

    place->address = address;
    place->symbol.name = NULL;
    place->image = mapping ? mapping->image : image_of_lasting_address(instruction);
    if (!place->image)
        return;

    uint64_t start = mapping ? mapping->start : prof_lasting_address(place->image->index, 0);
    place->offset = (uint32_t)(address - start);
    place->instruction = (uint32_t)(instruction - start);
    if (!mapping)
        place->address = place->image->code_address + place->offset;
    if (!prof_tables_find_symbol(place->image->tables, place->instruction, &place->symbol))
        place->symbol.name = NULL;
}
