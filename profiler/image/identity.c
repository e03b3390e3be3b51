/* Tells whether two sets of tables were made from the same build. Captures store these hashes, so
 * a change to them needs a new version of the capture. */
#include "profiler/base/text.h"
#include "profiler/image/format.h"

static uint64_t hash_with(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
    return (hash ^ hash >> 32) | 1;
}

struct prof_image_id prof_tables_id(const struct prof_tables *tables)
{
    struct prof_image_id id = {hash_with(0, tables->code_size), 0, 0};
    const struct prof_stored_symbol *symbol = prof_tables_at(tables, tables->symbols.offset);
    for (uint32_t left = tables->symbols.count; left; left--, symbol++) {
        id.symbols = hash_with(id.symbols, (uint64_t)symbol->start << 32 | symbol->size);
        id.symbols = hash_with(id.symbols, prof_string_hash(prof_tables_at(tables, symbol->name)));
        if (symbol->checksum)
            id.code = hash_with(id.code, symbol->checksum);
    }
    const struct prof_stored_line *line = prof_tables_at(tables, tables->lines.offset);
    for (uint32_t left = tables->lines.count; left; left--, line++)
        id.lines = hash_with(id.lines, (uint64_t)line->start << 32 | line->place);
    return id;
}

const char *prof_image_id_difference(struct prof_image_id left, struct prof_image_id right)
{
    if (left.symbols != right.symbols)
        return "symbols";
    if (left.code && right.code && left.code != right.code)
        return "instructions";
    return left.lines && right.lines && left.lines != right.lines ? "source lines" : NULL;
}
