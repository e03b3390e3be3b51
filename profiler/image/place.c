/* From a pc to its image, symbol and offset. */
#include "profiler/base/config.h"
#include "profiler/image/map.h"

static const struct prof_image *image_named_by(const struct prof_image_map *map, uint64_t address)
{
    const struct prof_image *image = map->images;
    while (image && address - prof_image_address(image->index, 0) >= image->code_size)
        image = image->next;
    return image;
}

void prof_locate(const struct prof_image_map *map, uint64_t pc, struct prof_place *place)
{
    uint64_t address = prof_pc_address(pc);
    uint64_t instruction = prof_pc_instruction(pc);
    const struct prof_mapping *mapping = prof_mapping_at(map, instruction);

    place->address =
        PROF_WITH_USER_CODE && prof_is_user_address(address) ? PROF_ADDRESS_USER : address;
    place->symbol.name = NULL;
    place->image = mapping ? mapping->image : image_named_by(map, instruction);
    if (!place->image)
        return;

    uint64_t start = mapping ? mapping->start : prof_image_address(place->image->index, 0);
    place->offset = (uint32_t)(address - start);
    place->instruction = (uint32_t)(instruction - start);
    if (!mapping)
        place->address = place->image->code_address + place->offset;
    prof_tables_find_symbol(place->image->tables, place->instruction, &place->symbol);
}
