/* Turns .debug_line into a list of files and one table of lines, sorted by address.
 *
 * A first pass checks every sequence of rows and notes where it starts, and writes the paths that
 * it uses. A second runs the sequences again in the order of their addresses. */
#include "profiler/image/build/builder.h"
#include "profiler/image/build/line_unit.h"

struct prof_line_limits {
    size_t sequences, names, paths;
};

struct prof_known_path {
    uint64_t hash;
    uint32_t number; /* from 1; 0 in a free entry */
};

struct prof_line_builder {
    struct prof_builder *builder;
    struct prof_line_sections sections;
    struct prof_line_limits limits;
    struct prof_known_path *known; /* a hash table of 2 * limits.paths entries */
    uint32_t *path_offsets;
    uint32_t path_count;
    /* The key is the address, `index` the offset of its program and `extra` that of its unit. */
    struct prof_sort_item *sequences;
    uint32_t sequence_count;
    uint64_t unit_offset; /* of the unit and names below */
    struct prof_line_unit unit;
    struct prof_line_names names;
    struct prof_stored_line queued; /* a later row at the same address replaces it */
    uint32_t last_place;
};

static struct prof_line_limits line_limits_of(struct prof_bytes lines)
{
    struct prof_line_limits limits = {0};
    struct prof_reader reader = prof_reader_of(lines, 0);
    struct prof_line_unit unit;
    while (prof_reader_has_more(&reader) && prof_read_line_unit(&reader, &unit)) {
        limits.names = prof_max(limits.names, prof_line_unit_most_names(&unit));
        limits.paths += prof_line_unit_most_names(&unit) / 2;
    }
    limits.paths = prof_min(limits.paths, PROF_MAX_SOURCE_FILES);
    /* A sequence ends in the bytes 0, 1, 1. */
    for (size_t i = 2; i < lines.size; i++)
        if (lines.start[i] == 1 && lines.start[i - 1] == 1 && lines.start[i - 2] == 0)
            limits.sequences++;
    return limits;
}

size_t prof_lines_scratch(const struct prof_elf *elf)
{
    struct prof_line_limits limits = line_limits_of(prof_line_sections_of(elf).lines);
    return limits.sequences * sizeof(struct prof_sort_item) +
           limits.names * sizeof(struct prof_line_name) +
           2 * limits.paths * sizeof(struct prof_known_path) +
           prof_builder_room(limits.paths, sizeof(uint32_t));
}

/* Writes the path the first time that it is met. Returns its number, or 0 past the limit. */
static uint32_t number_of_path(struct prof_line_builder *lines, const struct prof_line_name *file)
{
    struct prof_text parts[PROF_PATH_PARTS];
    uint32_t count = prof_path_parts(&lines->names, file, parts);
    uint64_t hash = PROF_HASH_START;
    for (uint32_t i = 0; i < count; i++)
        hash = prof_hash_text(prof_hash_text(hash, parts[i]), prof_text_of("/"));
    size_t entry = hash % (2 * lines->limits.paths);
    while (lines->known[entry].number && lines->known[entry].hash != hash)
        entry = (entry + 1) % (2 * lines->limits.paths);
    if (lines->known[entry].number || !count || lines->path_count == lines->limits.paths)
        return lines->known[entry].number;

    lines->path_offsets[lines->path_count++] = (uint32_t)lines->builder->size;
    lines->known[entry] = (struct prof_known_path){hash, lines->path_count};
    for (uint32_t i = 0; i < count; i++) {
        prof_builder_put_text(lines->builder, parts[i]);
        prof_builder_put(lines->builder, i + 1 < count ? "/" : "", 1);
    }
    return lines->path_count;
}

/* The row's file must exist. A file or line past the format's limits is "no line". */
static uint32_t place_of_row(struct prof_line_builder *lines, const struct prof_line_row *row)
{
    struct prof_line_name *file = &lines->names.files[row->file];
    if (!file->number)
        file->number = number_of_path(lines, file);
    if (!file->number || !row->line || row->line > PROF_MAX_SOURCE_LINE)
        return 0;
    return (file->number - 1) << PROF_LINE_BITS | (uint32_t)row->line;
}

/* Returns the offset of the next unit, or 0 if this one is damaged. */
static size_t enter_line_unit(struct prof_line_builder *lines, size_t offset)
{
    struct prof_reader reader = prof_reader_of(lines->sections.lines, offset);
    lines->unit_offset = offset;
    bool is_valid = prof_read_line_unit(&reader, &lines->unit) &&
                    prof_read_line_names(&lines->sections, &lines->unit, &lines->names);
    return is_valid ? (size_t)(reader.at - lines->sections.lines.start) : 0;
}

/* A linker keeps the rows of code that it discarded, and moves them to about address 0. */
static bool is_discarded_code(uint64_t address)
{
    return (int64_t)address >= INT16_MIN && (int64_t)address <= INT16_MAX;
}

/* Some programs do start at address 0. Their rows, unlike most of those, end with a symbol. */
static bool ends_a_symbol(const struct prof_builder *builder, uint64_t address)
{
    struct prof_symbol_table table = prof_symbol_table_of(builder->elf);
    for (const struct prof_elf_symbol *at = table.symbols; at < table.symbols + table.count; at++)
        if (at->size && at->value + at->size == address)
            return true;
    return false;
}

static bool check_sequence(struct prof_line_builder *lines, struct prof_reader *program)
{
    uint32_t offset = (uint32_t)(program->at - lines->sections.lines.start);
    struct prof_line_row row = PROF_FIRST_LINE_ROW;
    if (!prof_next_line_row(&lines->unit, program, &row))
        return !program->failed;
    uint64_t start = row.address;
    bool is_wanted = prof_builder_covers(lines->builder, start, 0);
    if (!is_wanted && !is_discarded_code(start) && !prof_builder_is_code(lines->builder, start) &&
        !row.ends_sequence)
        return false;
    while (!row.ends_sequence) {
        uint64_t before = row.address;
        if (row.file >= lines->names.file_count || row.line > UINT32_MAX)
            return false;
        if (is_wanted)
            place_of_row(lines, &row);
        if (!prof_next_line_row(&lines->unit, program, &row) || (is_wanted && row.address < before))
            return false;
    }
    if (!is_wanted || row.address == start ||
        (!start && !ends_a_symbol(lines->builder, row.address)))
        return true;
    if (lines->sequence_count == lines->limits.sequences)
        return false;
    lines->sequences[lines->sequence_count++] =
        (struct prof_sort_item){start, offset, (uint32_t)lines->unit_offset};
    return prof_builder_covers(lines->builder, start, row.address - start);
}

static bool check_line_units(struct prof_line_builder *lines)
{
    for (size_t offset = 0; offset < lines->sections.lines.size;) {
        offset = enter_line_unit(lines, offset);
        if (!offset)
            return false;
        for (struct prof_reader program = lines->unit.program; prof_reader_has_more(&program);)
            if (!check_sequence(lines, &program))
                return false;
    }
    return true;
}

static void queue_line(struct prof_line_builder *lines, uint32_t start, uint32_t place)
{
    if (start != lines->queued.start && lines->queued.place != lines->last_place) {
        prof_builder_put(lines->builder, &lines->queued, sizeof lines->queued);
        lines->builder->header.lines.count++;
        lines->last_place = lines->queued.place;
    }
    lines->queued = (struct prof_stored_line){start, place};
}

static void put_sequence(struct prof_line_builder *lines, struct prof_sort_item sequence)
{
    uint64_t base = lines->builder->header.code_address;
    if (sequence.extra != lines->unit_offset)
        enter_line_unit(lines, sequence.extra);
    struct prof_reader program = lines->unit.program;
    program.at = lines->sections.lines.start + sequence.index;
    struct prof_line_row row = PROF_FIRST_LINE_ROW;
    while (!row.ends_sequence && prof_next_line_row(&lines->unit, &program, &row))
        queue_line(lines, (uint32_t)(row.address - base),
                   row.ends_sequence ? 0 : place_of_row(lines, &row));
}

/* False if sequences overlap. */
static bool put_line_tables(struct prof_line_builder *lines)
{
    struct prof_builder *builder = lines->builder;
    builder->header.files = prof_builder_begin_array(builder);
    builder->header.files.count = lines->path_count;
    prof_builder_put(builder, lines->path_offsets, lines->path_count * sizeof(uint32_t));

    builder->header.lines = prof_builder_begin_array(builder);
    prof_sort_items(lines->sequences, lines->sequence_count);
    for (uint32_t i = 0; i < lines->sequence_count; i++) {
        struct prof_sort_item sequence = lines->sequences[i];
        if (i && sequence.key == lines->sequences[i - 1].key)
            continue; /* the linker kept one copy of this code, which has its lines already */
        if (!sequence.key && i + 1 < lines->sequence_count && !lines->sequences[i + 1].key)
            continue; /* nothing tells which of them was kept */
        if (sequence.key - builder->header.code_address < lines->queued.start)
            return false;
        put_sequence(lines, sequence);
    }
    queue_line(lines, UINT32_MAX, 0);
    return true;
}

void prof_build_lines(struct prof_builder *builder)
{
    const struct prof_elf *elf = builder->elf;
    const struct prof_elf_section *section = prof_elf_find_section(elf, ".debug_line", NULL);
    const struct prof_elf_section *strings = prof_elf_find_section(elf, ".debug_line_str", NULL);
    if (!section)
        return;
    builder->build->lines_compressed =
        (section->flags | (strings ? strings->flags : 0)) & PROF_ELF_COMPRESSED;
    if (builder->build->lines_compressed || (!elf->file && !section->address))
        return;

    struct prof_line_builder lines = {
        .builder = builder,
        .sections = prof_line_sections_of(elf),
    };
    lines.limits = line_limits_of(lines.sections.lines);
    lines.sequences = prof_builder_take(builder, lines.limits.sequences, sizeof *lines.sequences);
    lines.names.directories =
        prof_builder_take(builder, lines.limits.names, sizeof(struct prof_line_name));
    lines.known = prof_builder_take(builder, 2 * lines.limits.paths, sizeof *lines.known);
    lines.path_offsets = prof_builder_take(builder, lines.limits.paths, sizeof(uint32_t));
    __builtin_memset(lines.known, 0, 2 * lines.limits.paths * sizeof *lines.known);

    size_t size_before = builder->size;
    builder->build->lines_damaged = lines.sections.lines.size != section->size ||
                                    !check_line_units(&lines) || !put_line_tables(&lines);
    if (builder->build->lines_damaged || !builder->header.lines.count) {
        builder->size = size_before;
        builder->header.files = builder->header.lines = (struct prof_array){0};
    }
}
