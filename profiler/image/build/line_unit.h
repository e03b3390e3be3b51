/* One unit of .debug_line (DWARF 2 to 5): its header, its files, and the program of its rows. */
#ifndef PROF_IMAGE_BUILD_LINE_UNIT_H
#define PROF_IMAGE_BUILD_LINE_UNIT_H

#include "profiler/base/text.h"
#include "profiler/image/build/reader.h"

struct prof_line_sections {
    struct prof_bytes lines, line_strings, strings;
};

struct prof_line_sections prof_line_sections_of(const struct prof_elf *elf);

struct prof_line_unit {
    uint16_t version;
    uint8_t offset_size;
    uint8_t address_step;
    int8_t line_base;
    uint8_t line_range, opcode_base;
    const uint8_t *operand_counts; /* of opcodes 1 to opcode_base - 1 */
    struct prof_reader names, program;
};

/* A directory or a file. */
struct prof_line_name {
    const char *name; /* NULL if the unit does not say */
    uint32_t directory;
    uint32_t number; /* for the caller; it starts as 0 */
};

struct prof_line_names {
    struct prof_line_name *directories, *files; /* give `directories` room for all of both */
    uint32_t directory_count, file_count;
};

struct prof_line_row {
    uint64_t address, file, line;
    bool ends_sequence;
};

/* Reads the header of the unit at `section`'s position, and steps over the unit. */
bool prof_read_line_unit(struct prof_reader *section, struct prof_line_unit *unit);

/* The most directories and files that the unit can have, between them. */
size_t prof_line_unit_most_names(const struct prof_line_unit *unit);

bool prof_read_line_names(const struct prof_line_sections *sections,
                          const struct prof_line_unit *unit, struct prof_line_names *names);

#define PROF_PATH_PARTS 3

/* The pieces of a file's path, which slashes separate. Returns how many there are. */
uint32_t prof_path_parts(const struct prof_line_names *names, const struct prof_line_name *file,
                         struct prof_text parts[PROF_PATH_PARTS]);

#define PROF_FIRST_LINE_ROW ((struct prof_line_row){.file = 1, .line = 1})

/* Runs `program` up to its next row. False at its end, or on damage, which fails the reader. */
bool prof_next_line_row(const struct prof_line_unit *unit, struct prof_reader *program,
                        struct prof_line_row *row);

#endif
