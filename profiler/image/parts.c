/* The optional parts of an image's tables: readable names, and inlined calls. */
#include "profiler/base/config.h"
#include "profiler/image/format.h"

static const struct prof_tables_trailer *trailer_of(const struct prof_tables *tables)
{
    return (const struct prof_tables_trailer *)prof_tables_at(tables, tables->size) - 1;
}

struct prof_array prof_find_part(const struct prof_tables *tables, enum prof_part_kind kind)
{
    if (tables->flags & PROF_TABLES_HAVE_PARTS &&
        trailer_of(tables)->version == PROF_PARTS_VERSION) {
        struct prof_array parts = trailer_of(tables)->parts;
        const struct prof_stored_part *part = prof_tables_at(tables, parts.offset);
        for (; parts.count; parts.count--, part++) {
            if (part->kind == kind)
                return part->entries;
        }
    }
    return (struct prof_array){0, 0};
}

/* Both parts of names are pairs of numbers, of which the first is a string. */
static bool pairs_are_sound(const struct prof_tables *tables, struct prof_array array,
                            uint32_t second_limit)
{
    if (!prof_array_fits(tables, array, 2 * sizeof(uint32_t)))
        return false;
    const prof_stored_number *pair = prof_tables_at(tables, array.offset);
    for (; array.count; array.count--, pair += 2) {
        if (pair[0] >= tables->size || pair[1] >= second_limit)
            return false;
    }
    return true;
}

static bool calls_are_sound(const struct prof_tables *tables, uint32_t function_count)
{
    struct prof_array array = prof_find_part(tables, PROF_PART_CALLS);
    if (!prof_array_fits(tables, array, sizeof(struct prof_stored_call)))
        return false;
    const struct prof_stored_call *calls = prof_tables_at(tables, array.offset);
    for (uint32_t i = 0; i < array.count; i++) {
        if (calls[i].function >= function_count || calls[i].outer > i ||
            calls[i].depth != (calls[i].outer ? calls[calls[i].outer - 1].depth : 0) + 1 ||
            calls[i].depth > PROF_MAX_INLINE_DEPTH)
            return false;
    }
    return prof_array_fits(tables, prof_find_part(tables, PROF_PART_CALL_RANGES),
                           sizeof(struct prof_stored_call_range));
}

bool prof_parts_are_sound(const struct prof_tables *tables)
{
    if (tables->size % sizeof(uint32_t) || trailer_of(tables)->parts.count > PROF_MAX_PARTS ||
        !prof_array_fits(tables, trailer_of(tables)->parts, sizeof(struct prof_stored_part)))
        return false;
    struct prof_array functions = prof_find_part(tables, PROF_PART_FUNCTIONS);
    struct prof_array names = prof_find_part(tables, PROF_PART_SYMBOL_NAMES);
    return pairs_are_sound(tables, functions, tables->size) &&
           pairs_are_sound(tables, names, functions.count) &&
           names.count == (functions.count ? tables->symbols.count : 0) &&
           (!PROF_SHOWS_INLINED || calls_are_sound(tables, functions.count));
}

bool prof_tables_have_parts(const struct prof_tables *tables)
{
    return prof_find_part(tables, PROF_PART_FUNCTIONS).count > 0;
}

uint32_t prof_tables_function_count(const struct prof_tables *tables)
{
    uint32_t count = prof_find_part(tables, PROF_PART_FUNCTIONS).count;
    return count ? count : tables->symbols.count;
}

struct prof_function_names prof_tables_function(const struct prof_tables *tables, uint32_t function)
{
    struct prof_array array = prof_find_part(tables, PROF_PART_FUNCTIONS);
    if (!array.count) {
        const char *name = prof_tables_symbol(tables, function).function_name;
        return (struct prof_function_names){name, name};
    }
    const struct prof_stored_function *functions = prof_tables_at(tables, array.offset);
    return (struct prof_function_names){prof_tables_at(tables, functions[function].name),
                                        prof_tables_at(tables, functions[function].linkage_name)};
}

uint32_t prof_tables_find_inlined_call(const struct prof_tables *tables, uint32_t offset)
{
    struct prof_array array = prof_find_part(tables, PROF_PART_CALL_RANGES);
    const struct prof_stored_call_range *ranges = prof_tables_at(tables, array.offset);
    uint32_t rank = prof_count_starts(ranges, array.count, sizeof *ranges, offset);
    bool is_valid = rank && ranges[rank - 1].call <= prof_find_part(tables, PROF_PART_CALLS).count;
    return is_valid ? ranges[rank - 1].call : 0;
}

struct prof_inlined_call prof_tables_inlined_call(const struct prof_tables *tables, uint32_t call)
{
    const struct prof_stored_call *calls =
        prof_tables_at(tables, prof_find_part(tables, PROF_PART_CALLS).offset);
    const struct prof_stored_call *stored = &calls[call - 1];
    return (struct prof_inlined_call){prof_tables_function(tables, stored->function).name,
                                      stored->function, stored->outer,
                                      prof_line_of(tables, stored->place)};
}
