/* The optional parts of an image's tables, and the inlined calls that two of them hold. */
#include "profiler/image/format.h"

static struct prof_array parts_of(const struct prof_tables *tables)
{
    const struct prof_tables_trailer *end = prof_tables_at(tables, tables->size);
    return end[-1].parts;
}

/* Empty if the tables lack it. */
static struct prof_array find_part(const struct prof_tables *tables, enum prof_part_kind kind)
{
    if (tables->version >= PROF_TABLES_VERSION_WITH_PARTS) {
        const struct prof_stored_part *part = prof_tables_at(tables, parts_of(tables).offset);
        for (uint32_t left = parts_of(tables).count; left; left--, part++) {
            if (part->kind == kind)
                return part->entries;
        }
    }
    return (struct prof_array){0, 0};
}

static bool calls_are_sound(const struct prof_tables *tables, struct prof_array array)
{
    if (!prof_array_fits(tables, array, sizeof(struct prof_stored_call)))
        return false;
    const struct prof_stored_call *calls = prof_tables_at(tables, array.offset);
    for (uint32_t i = 0; i < array.count; i++) {
        if (calls[i].name >= tables->size || calls[i].outer > i ||
            calls[i].depth != (calls[i].outer ? calls[calls[i].outer - 1].depth : 0) + 1 ||
            calls[i].depth > PROF_MAX_INLINE_DEPTH)
            return false;
    }
    return true;
}

bool prof_parts_are_sound(const struct prof_tables *tables)
{
    return tables->size % sizeof(uint32_t) == 0 &&
           prof_array_fits(tables, parts_of(tables), sizeof(struct prof_stored_part)) &&
           parts_of(tables).count <= PROF_MAX_PARTS &&
           calls_are_sound(tables, find_part(tables, PROF_PART_CALLS)) &&
           prof_array_fits(tables, find_part(tables, PROF_PART_CALL_RANGES),
                           sizeof(struct prof_stored_call_range));
}

uint32_t prof_tables_find_inlined_call(const struct prof_tables *tables, uint32_t offset)
{
    struct prof_array array = find_part(tables, PROF_PART_CALL_RANGES);
    const struct prof_stored_call_range *ranges = prof_tables_at(tables, array.offset);
    uint32_t rank = prof_count_starts(ranges, array.count, sizeof *ranges, offset);
    bool is_valid = rank && ranges[rank - 1].call <= find_part(tables, PROF_PART_CALLS).count;
    return is_valid ? ranges[rank - 1].call : 0;
}

struct prof_inlined_call prof_tables_inlined_call(const struct prof_tables *tables, uint32_t call)
{
    const struct prof_stored_call *calls =
        prof_tables_at(tables, find_part(tables, PROF_PART_CALLS).offset);
    const struct prof_stored_call *stored = &calls[call - 1];
    return (struct prof_inlined_call){prof_tables_at(tables, stored->name), stored->function,
                                      stored->outer, prof_line_of(tables, stored->place)};
}
