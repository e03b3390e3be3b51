/* Checks an image's tables once, and then looks things up in them without further checks. */
#include "profiler/image/format.h"

const struct prof_tables prof_no_tables = {.version = PROF_TABLES_VERSION};

bool prof_array_fits(const struct prof_tables *tables, struct prof_array array, size_t entry_size)
{
    return array.offset % sizeof(uint32_t) == 0 &&
           array.offset + (uint64_t)array.count * entry_size <= tables->size;
}

static bool numbers_are_below(const struct prof_tables *tables, struct prof_array array,
                              uint32_t limit)
{
    if (!prof_array_fits(tables, array, sizeof(uint32_t)))
        return false;
    const prof_stored_number *numbers = prof_tables_at(tables, array.offset);
    for (uint32_t i = 0; i < array.count; i++)
        if (numbers[i] >= limit)
            return false;
    return true;
}

static bool symbols_are_sound(const struct prof_tables *tables)
{
    if (!prof_array_fits(tables, tables->symbols, sizeof(struct prof_stored_symbol)))
        return false;
    const struct prof_stored_symbol *symbol = prof_tables_at(tables, tables->symbols.offset);
    uint64_t end = 0;
    for (uint32_t left = tables->symbols.count; left; left--, symbol++) {
        if (symbol->start < end || symbol->name >= tables->size ||
            symbol->function_name >= tables->size || symbol->function >= tables->symbols.count)
            return false;
        end = (uint64_t)symbol->start + symbol->size;
    }
    return end <= tables->code_size;
}

static bool rows_are_sound(const struct prof_tables *tables)
{
    if (!tables->rows.count)
        return true;
    /* A lookup reads its own block's entry and the next. */
    return prof_array_fits(tables, tables->rows, sizeof(struct prof_stored_row)) &&
           tables->block_shift < 32 &&
           tables->blocks.count == (uint64_t)(tables->code_size >> tables->block_shift) + 2 &&
           numbers_are_below(tables, tables->blocks, tables->rows.count);
}

const struct prof_tables *prof_tables_open(const void *blob)
{
    const struct prof_tables *tables = blob;
    if (!blob || (uintptr_t)blob % sizeof(uint64_t) || tables->magic != PROF_TABLES_MAGIC ||
        tables->version != PROF_TABLES_VERSION || tables->size <= sizeof *tables ||
        ((const char *)blob)[tables->size - 1])
        return NULL;
    bool sound = symbols_are_sound(tables) && rows_are_sound(tables) &&
                 numbers_are_below(tables, tables->files, tables->size) &&
                 prof_array_fits(tables, tables->lines, sizeof(struct prof_stored_line)) &&
                 (!(tables->flags & PROF_TABLES_HAVE_PARTS) || prof_parts_are_sound(tables));
    return sound ? tables : NULL;
}

struct prof_tables_summary prof_tables_summarize(const struct prof_tables *tables)
{
    return (struct prof_tables_summary){
        .code_address = tables->code_address,
        .code_size = tables->code_size,
        .symbol_count = tables->symbols.count,
        .unwind_row_count = tables->rows.count,
        .unsupported_row_count = tables->unsupported_row_count,
        .line_count = tables->lines.count,
        .inferred_function_count = tables->inferred_function_count,
        .unwind_damaged = tables->flags & PROF_TABLES_UNWIND_DAMAGED,
        .lines_damaged = tables->flags & PROF_TABLES_LINES_DAMAGED,
    };
}

uint32_t prof_count_starts(const void *entries, size_t count, size_t entry_size, uint32_t offset)
{
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (*(const prof_stored_number *)((const char *)entries + middle * entry_size) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

struct prof_symbol prof_tables_symbol(const struct prof_tables *tables, uint32_t index)
{
    const struct prof_stored_symbol *symbols = prof_tables_at(tables, tables->symbols.offset);
    struct prof_stored_symbol symbol = symbols[index];
    struct prof_array names = prof_find_part(tables, PROF_PART_SYMBOL_NAMES);
    if (names.count) {
        const struct prof_stored_symbol_name *readable = prof_tables_at(tables, names.offset);
        const struct prof_stored_function *functions =
            prof_tables_at(tables, prof_find_part(tables, PROF_PART_FUNCTIONS).offset);
        symbol.name = readable[index].name;
        symbol.function = readable[index].function;
        symbol.function_name = functions[symbol.function].name;
    }
    return (struct prof_symbol){
        .name = prof_tables_at(tables, symbol.name),
        .start = symbol.start,
        .size = symbol.size,
        .function = symbol.function,
        .function_name = prof_tables_at(tables, symbol.function_name),
    };
}

bool prof_tables_find_symbol(const struct prof_tables *tables, uint32_t offset,
                             struct prof_symbol *symbol)
{
    const struct prof_stored_symbol *symbols = prof_tables_at(tables, tables->symbols.offset);
    uint32_t rank = prof_count_starts(symbols, tables->symbols.count, sizeof *symbols, offset);
    if (!rank || offset - symbols[rank - 1].start >= symbols[rank - 1].size)
        return false;
    *symbol = prof_tables_symbol(tables, rank - 1);
    return true;
}

struct prof_line prof_line_of(const struct prof_tables *tables, uint32_t place)
{
    const prof_stored_number *files = prof_tables_at(tables, tables->files.offset);
    if (!(place & PROF_MAX_SOURCE_LINE) || place >> PROF_LINE_BITS >= tables->files.count)
        return (struct prof_line){NULL, 0};
    return (struct prof_line){prof_tables_at(tables, files[place >> PROF_LINE_BITS]),
                              place & PROF_MAX_SOURCE_LINE};
}

struct prof_line prof_tables_find_line(const struct prof_tables *tables, uint32_t offset)
{
    const struct prof_stored_line *lines = prof_tables_at(tables, tables->lines.offset);
    uint32_t rank = prof_count_starts(lines, tables->lines.count, sizeof *lines, offset);
    return prof_line_of(tables, rank ? lines[rank - 1].place : 0);
}

static inline const struct prof_stored_row *find_row(const struct prof_tables *tables,
                                                     uint32_t offset)
{
    const struct prof_stored_row *rows = prof_tables_at(tables, tables->rows.offset);
    const prof_stored_number *blocks = prof_tables_at(tables, tables->blocks.offset);
    size_t block = offset >> tables->block_shift;
    size_t first = blocks[block];
    size_t last = blocks[block + 1];
    while (first < last) {
        size_t middle = (first + last + 1) / 2;
        if (rows[middle].start <= offset)
            first = middle;
        else
            last = middle - 1;
    }
    return &rows[first];
}

struct prof_rule prof_tables_find_rule(const struct prof_tables *tables, uint32_t offset)
{
    if (!tables->rows.count)
        return (struct prof_rule){.kind = PROF_RULE_FRAME_POINTER};
    return find_row(tables, offset)->rule;
}

bool prof_tables_is_entry_alone(const struct prof_tables *tables, uint32_t offset)
{
    const struct prof_stored_row *row = tables->rows.count ? find_row(tables, offset) : NULL;
    return row && row->start == offset && row->rule.r11_slot == PROF_SLOT_ENTRY;
}

uint32_t prof_code_checksum(const uint8_t *code, uint32_t size)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (uint32_t i = 0; i < size; i++)
        hash = (hash ^ code[i]) * 16777619U;
    return hash ? hash : 1;
}

bool prof_tables_match_code(const struct prof_tables *tables, uint64_t bias)
{
    const struct prof_stored_symbol *symbol = prof_tables_at(tables, tables->symbols.offset);
    for (uint32_t left = tables->symbols.count; left; left--, symbol++) {
        const uint8_t *code = (const uint8_t *)(tables->code_address + bias + symbol->start);
        if (symbol->checksum && symbol->checksum != prof_code_checksum(code, symbol->size))
            return false;
    }
    return true;
}
