/* From names and lines back to code. */
#include "profiler/image/lookup.h"

#include "profiler/image/format.h"
#include "profiler/image/name.h"

static enum prof_match match_symbol(const struct prof_tables *tables, uint32_t index,
                                    struct prof_text wanted)
{
    const struct prof_stored_symbol *symbols = prof_tables_at(tables, tables->symbols.offset);
    const char *as_linked = prof_tables_at(tables, symbols[index].name);
    if (prof_match_name(as_linked, wanted) >= PROF_MATCH_WITHOUT_ORIGIN)
        return PROF_MATCH_WITHOUT_ORIGIN;
    struct prof_symbol symbol = prof_tables_symbol(tables, index);
    enum prof_match match = prof_match_name(symbol.name, wanted);
    /* "cold" is no ending of f.cold. */
    if (match == PROF_MATCH_ENDING && !prof_match_name(symbol.function_name, wanted))
        return PROF_MATCH_NONE;
    return match == PROF_MATCH_EXACT ? PROF_MATCH_WITHOUT_ORIGIN : match;
}

uint32_t prof_tables_find_name(const struct prof_tables *tables, struct prof_text name,
                               struct prof_symbol *symbol)
{
    uint32_t count = 0;
    enum prof_match best = PROF_MATCH_ENDING;
    for (uint32_t i = 0; i < tables->symbols.count; i++) {
        enum prof_match match = match_symbol(tables, i, name);
        if (match > best) {
            best = match;
            count = 0;
        }
        if (match == best && !count++)
            *symbol = prof_tables_symbol(tables, i);
    }
    return count;
}

void prof_tables_visit_names(const struct prof_tables *tables,
                             void (*visit)(void *context, const char *name), void *context)
{
    for (uint32_t i = 0, count = prof_tables_function_count(tables); i < count; i++)
        prof_visit_name_and_tail(prof_tables_function(tables, i).name, visit, context);
}

bool prof_symbol_has_lines(const struct prof_tables *tables, struct prof_symbol symbol)
{
    const struct prof_stored_line *lines = prof_tables_at(tables, tables->lines.offset);
    uint32_t next = prof_count_starts(lines, tables->lines.count, sizeof *lines, symbol.start);
    return prof_tables_find_line(tables, symbol.start).file ||
           (next < tables->lines.count && lines[next].start - symbol.start < symbol.size);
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
