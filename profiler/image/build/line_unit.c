/* Reads a unit of .debug_line, after section 6.2 of the DWARF 5 standard. */
#include "profiler/image/build/line_unit.h"

enum {
    PROF_LINE_EXTENDED,
    PROF_LINE_COPY,
    PROF_LINE_ADVANCE_ADDRESS,
    PROF_LINE_ADVANCE_LINE,
    PROF_LINE_SET_FILE,
    PROF_LINE_ADD_CONSTANT = 8,
    PROF_LINE_ADD_FIXED
};
enum {
    PROF_LINE_END_SEQUENCE = 1,
    PROF_LINE_SET_ADDRESS
};
enum {
    PROF_CONTENT_PATH = 1,
    PROF_CONTENT_DIRECTORY
};

enum {
    PROF_FORM_2_BYTES = 0x05,
    PROF_FORM_4_BYTES,
    PROF_FORM_8_BYTES,
    PROF_FORM_STRING,
    PROF_FORM_BLOCK,
    PROF_FORM_1_BYTE = 0x0B,
    PROF_FORM_STRING_OFFSET = 0x0E,
    PROF_FORM_ULEB,
    PROF_FORM_16_BYTES = 0x1E,
    PROF_FORM_LINE_STRING_OFFSET
};

static struct prof_bytes debug_section(const struct prof_elf *elf, const char *name)
{
    return prof_elf_contents(elf, prof_elf_find_section(elf, name, NULL));
}

struct prof_line_sections prof_line_sections_of(const struct prof_elf *elf)
{
    return (struct prof_line_sections){debug_section(elf, ".debug_line"),
                                       debug_section(elf, ".debug_line_str"),
                                       debug_section(elf, ".debug_str")};
}

bool prof_read_line_unit(struct prof_reader *section, struct prof_line_unit *unit)
{
    unit->program = prof_read_record(section, &unit->offset_size);
    unit->version = (uint16_t)prof_read_fixed(&unit->program, 2);
    if (unit->version >= 5)
        prof_read_part(&unit->program, 2); /* the sizes of an address and a segment */
    uint64_t header_size = prof_read_fixed(&unit->program, unit->offset_size);
    struct prof_reader header = prof_read_part(&unit->program, header_size);
    unit->address_step = prof_read_byte(&header);
    prof_read_part(&header, unit->version >= 4 ? 2 : 1); /* VLIW and statement settings */
    unit->line_base = (int8_t)prof_read_byte(&header);
    unit->line_range = prof_read_byte(&header);
    unit->opcode_base = prof_read_byte(&header);
    unit->operand_counts = prof_read_part(&header, (uint64_t)unit->opcode_base - 1).at;
    unit->names = header;
    return !header.failed && unit->version >= 2 && unit->version <= 5 && unit->line_range &&
           unit->address_step;
}

size_t prof_line_unit_most_names(const struct prof_line_unit *unit)
{
    /* A name takes two bytes at the least, and before version 5 entry 0 of each list is implied. */
    return (size_t)(unit->names.end - unit->names.at) / 2 + 2;
}

static uint64_t read_form(const struct prof_line_sections *sections, uint8_t offset_size,
                          struct prof_reader *reader, uint64_t form, const char **string)
{
    *string = NULL;
    if (form == PROF_FORM_STRING)
        *string = prof_read_string(reader);
    else if (form == PROF_FORM_STRING_OFFSET)
        *string = prof_elf_string(sections->strings, prof_read_fixed(reader, offset_size));
    else if (form == PROF_FORM_LINE_STRING_OFFSET)
        *string = prof_elf_string(sections->line_strings, prof_read_fixed(reader, offset_size));
    else if (form == PROF_FORM_ULEB)
        return prof_read_uleb(reader);
    else if (form == PROF_FORM_1_BYTE)
        return prof_read_byte(reader);
    else if (form >= PROF_FORM_2_BYTES && form <= PROF_FORM_8_BYTES)
        return prof_read_fixed(reader, (size_t)2 << (form - PROF_FORM_2_BYTES));
    else if (form == PROF_FORM_16_BYTES || form == PROF_FORM_BLOCK)
        prof_read_part(reader, form == PROF_FORM_BLOCK ? prof_read_uleb(reader) : 16);
    else
        prof_reader_fail(reader);
    return 0;
}

/* Version 5: a list of fields, and then entries made of them. Returns how many. */
static uint32_t read_described_names(const struct prof_line_sections *sections, uint8_t offset_size,
                                     struct prof_reader *reader, struct prof_line_name *names,
                                     size_t room)
{
    uint8_t field_count = prof_read_byte(reader);
    struct prof_reader first_field = *reader;
    for (uint32_t i = 0; i < 2U * field_count; i++)
        prof_read_uleb(reader);
    uint64_t count = prof_read_uleb(reader);
    if (count > room)
        prof_reader_fail(reader);
    for (uint32_t i = 0; i < count && !reader->failed; i++) {
        struct prof_reader fields = first_field;
        names[i] = (struct prof_line_name){0};
        for (uint32_t field = 0; field < field_count; field++) {
            const char *string;
            uint64_t content = prof_read_uleb(&fields);
            uint64_t value =
                read_form(sections, offset_size, reader, prof_read_uleb(&fields), &string);
            if (content == PROF_CONTENT_PATH)
                names[i].name = string;
            else if (content == PROF_CONTENT_DIRECTORY)
                names[i].directory = (uint32_t)value;
        }
        if (!names[i].name)
            prof_reader_fail(reader);
    }
    return reader->failed ? 0 : (uint32_t)count;
}

/* Before version 5: strings from entry 1 on, up to an empty one. */
static uint32_t read_listed_names(struct prof_reader *reader, struct prof_line_name *names,
                                  bool are_files)
{
    uint32_t count = 0;
    names[count++] = (struct prof_line_name){0};
    for (const char *name = prof_read_string(reader); *name; name = prof_read_string(reader)) {
        names[count++] =
            (struct prof_line_name){name, are_files ? (uint32_t)prof_read_uleb(reader) : 0, 0};
        if (are_files) {
            prof_read_uleb(reader); /* its time */
            prof_read_uleb(reader); /* its size */
        }
    }
    return count;
}

bool prof_read_line_names(const struct prof_line_sections *sections,
                          const struct prof_line_unit *unit, struct prof_line_names *names)
{
    struct prof_reader reader = unit->names;
    size_t room = prof_line_unit_most_names(unit);
    bool is_described = unit->version >= 5;
    names->directory_count = is_described ? read_described_names(sections, unit->offset_size,
                                                                 &reader, names->directories, room)
                                          : read_listed_names(&reader, names->directories, false);
    names->files = names->directories + names->directory_count;
    room -= names->directory_count;
    names->file_count = is_described ? read_described_names(sections, unit->offset_size, &reader,
                                                            names->files, room)
                                     : read_listed_names(&reader, names->files, true);
    for (uint32_t i = 0; i < names->file_count; i++)
        if (names->files[i].directory >= names->directory_count)
            return false;
    return !reader.failed;
}

/* A file's name lies under its directory, and a directory under directory 0, unless absolute. */
uint32_t prof_path_parts(const struct prof_line_names *names, const struct prof_line_name *file,
                         struct prof_text parts[PROF_PATH_PARTS])
{
    const char *all[] = {file->directory ? names->directories[0].name : NULL,
                         names->directories[file->directory].name, file->name};
    uint32_t count = 0;
    for (uint32_t i = 0; i < PROF_PATH_PARTS; i++) {
        if (all[i] && *all[i] == '/')
            count = 0;
        while (count && all[i] && all[i][0] == '.' && all[i][1] == '/')
            all[i] += 2;
        if (all[i] && *all[i] && !(count && prof_string_equal(all[i], ".")))
            parts[count++] = prof_text_of(all[i]);
    }
    return count;
}

static void run_extended_line_opcode(struct prof_reader *program, struct prof_line_row *row)
{
    struct prof_reader operands = prof_read_part(program, prof_read_uleb(program));
    uint8_t opcode = prof_read_byte(&operands);
    row->ends_sequence = opcode == PROF_LINE_END_SEQUENCE;
    if (opcode == PROF_LINE_SET_ADDRESS)
        row->address = prof_read_fixed(&operands, operands.end - operands.at == 4 ? 4 : 8);
    if (operands.failed)
        prof_reader_fail(program);
}

static void run_standard_line_opcode(const struct prof_line_unit *unit, struct prof_reader *program,
                                     struct prof_line_row *row, uint8_t opcode)
{
    if (opcode == PROF_LINE_EXTENDED)
        run_extended_line_opcode(program, row);
    else if (opcode == PROF_LINE_ADVANCE_ADDRESS)
        row->address += prof_read_uleb(program) * unit->address_step;
    else if (opcode == PROF_LINE_ADVANCE_LINE)
        row->line += (uint64_t)prof_read_sleb(program);
    else if (opcode == PROF_LINE_SET_FILE)
        row->file = prof_read_uleb(program);
    else if (opcode == PROF_LINE_ADD_CONSTANT)
        row->address +=
            (uint64_t)((UINT8_MAX - unit->opcode_base) / unit->line_range) * unit->address_step;
    else if (opcode == PROF_LINE_ADD_FIXED)
        row->address += prof_read_fixed(program, 2);
    else /* columns, statements and the like: their operands are LEB128 numbers */
        for (uint8_t left = unit->operand_counts[opcode - 1]; left; left--)
            while (prof_read_byte(program) > INT8_MAX)
                continue;
}

bool prof_next_line_row(const struct prof_line_unit *unit, struct prof_reader *program,
                        struct prof_line_row *row)
{
    while (prof_reader_has_more(program)) {
        uint8_t opcode = prof_read_byte(program);
        if (opcode >= unit->opcode_base) {
            uint8_t special = (uint8_t)(opcode - unit->opcode_base);
            row->address += (uint64_t)(special / unit->line_range) * unit->address_step;
            row->line += (uint64_t)(unit->line_base + special % unit->line_range);
            return true;
        }
        if (opcode == PROF_LINE_COPY)
            return true;
        run_standard_line_opcode(unit, program, row, opcode);
        if (row->ends_sequence)
            return true;
    }
    return false;
}
