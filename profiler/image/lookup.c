/* From names and lines back to code. */
#include "profiler/image/lookup.h"

#include "profiler/image/format.h"

bool prof_symbol_name_matches(const char *name, struct prof_text wanted)
{
    for (size_t i = 0; i < wanted.length; i++)
        if (!name[i] || name[i] != wanted.bytes[i])
            return false;
    name += wanted.length;
    return !*name || (name[0] == ' ' && name[1] == '(');
}

uint32_t prof_tables_find_name(const struct prof_tables *tables, struct prof_text name,
                               struct prof_symbol *symbol)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < tables->symbols.count; i++) {
        struct prof_symbol candidate = prof_tables_symbol(tables, i);
        if (prof_symbol_name_matches(candidate.name, name) && !count++)
            *symbol = candidate;
    }
    return count;
}

static bool path_ends_with(struct prof_text path, struct prof_text end)
{
    if (end.length > path.length)
        return false;
    const char *tail = path.bytes + path.length - end.length;
    return (tail == path.bytes || tail[-1] == '/') && prof_text_is(end, tail);
}

bool prof_tables_find_source(const struct prof_tables *tables, struct prof_text file, uint32_t line,
                             uint32_t *offset)
{
    const struct prof_stored_line *lines = prof_tables_at(tables, tables->lines.offset);
    for (uint32_t i = 0; i < tables->lines.count; i++) {
        if ((lines[i].place & PROF_MAX_SOURCE_LINE) != line || lines[i].start >= tables->code_size)
            continue;
        const char *path = prof_tables_find_line(tables, lines[i].start).file;
        if (path && path_ends_with(prof_text_of(path), file)) {
            *offset = lines[i].start;
            return true;
        }
    }
    return false;
}

static bool entry_starts_at(const struct prof_tables *tables, struct prof_array array,
                            size_t entry_size, uint32_t offset)
{
    const void *entries = prof_tables_at(tables, array.offset);
    uint32_t before = offset ? prof_count_starts(entries, array.count, entry_size, offset - 1) : 0;
    return prof_count_starts(entries, array.count, entry_size, offset) != before;
}

bool prof_tables_is_boundary(const struct prof_tables *tables, uint32_t offset)
{
    if (offset >= tables->code_size)
        return false;
    /* A row or line that only marks the end of the one before may stand on padding or data. */
    return entry_starts_at(tables, tables->symbols, sizeof(struct prof_stored_symbol), offset) ||
           (entry_starts_at(tables, tables->lines, sizeof(struct prof_stored_line), offset) &&
            prof_tables_find_line(tables, offset).file) ||
           (entry_starts_at(tables, tables->rows, sizeof(struct prof_stored_row), offset) &&
            prof_tables_find_rule(tables, offset).kind <= PROF_RULE_OUTERMOST);
}
