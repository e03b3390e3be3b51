/* The layout of an image's tables, which docs/stacks.md describes. Only profiler/image/ uses it.
 * Every reference is a byte offset from the header. New data goes into a new optional part. */
#ifndef PROF_IMAGE_FORMAT_H
#define PROF_IMAGE_FORMAT_H

#include "profiler/base/compiler.h"
#include "profiler/image/tables.h"

#define PROF_TABLES_MAGIC 0x42545054u /* "TPTB" */
#define PROF_TABLES_VERSION 1u
#define PROF_PARTS_VERSION 1u

enum {
    PROF_TABLES_UNWIND_DAMAGED = 1,
    PROF_TABLES_LINES_DAMAGED = 2,
    PROF_TABLES_HAVE_PARTS = 4
};

struct prof_array {
    uint32_t offset, count;
};

struct __attribute__((may_alias)) prof_tables {
    uint32_t magic, version;
    uint32_t size; /* of everything; the last byte is zero, so every string ends */
    uint32_t flags;
    uint64_t code_address;
    uint32_t code_size;
    uint32_t unsupported_row_count, inferred_function_count;
    uint32_t block_shift;
    struct prof_array symbols; /* struct prof_stored_symbol, by address */
    struct prof_array rows;    /* struct prof_stored_row, by address, from offset 0 */
    struct prof_array blocks;  /* uint32_t: the row in force at offset i << block_shift */
    struct prof_array files;   /* uint32_t: a path */
    struct prof_array lines;   /* struct prof_stored_line, by address */
};

/* Symbols, rows and lines all begin with their `start`, so that one search serves them. */
struct __attribute__((may_alias)) prof_stored_symbol {
    uint32_t start, size;
    uint32_t name, function_name;
    uint32_t function;
    uint32_t checksum; /* of its code; 0 if it is not to be checked */
};

/* A row or a line reaches to the start of the next. */
struct __attribute__((may_alias)) prof_stored_row {
    uint32_t start;
    struct prof_rule rule;
};

struct __attribute__((may_alias)) prof_stored_line {
    uint32_t start;
    uint32_t place; /* file << PROF_LINE_BITS | line; line 0 is code that has no line */
};

#define PROF_LINE_BITS 19
#define PROF_MAX_SOURCE_LINE ((1u << PROF_LINE_BITS) - 1)
#define PROF_MAX_SOURCE_FILES (1u << (32 - PROF_LINE_BITS))

/* With PROF_TABLES_HAVE_PARTS, this is at the very end. Release 1.0 does not know the flag, and
 * reads the rest as before. A reader skips the parts, or the version, that it does not know. */
struct __attribute__((may_alias)) prof_tables_trailer {
    struct prof_array parts; /* struct prof_stored_part */
    uint32_t version;        /* its last byte is the tables' final zero */
};

#define PROF_MAX_PARTS 64

enum prof_part_kind {
    PROF_PART_FUNCTIONS = 1, /* struct prof_stored_function, by number */
    PROF_PART_SYMBOL_NAMES,  /* struct prof_stored_symbol_name, one for each symbol */
    PROF_PART_CALLS,         /* struct prof_stored_call, each after its `outer` */
    PROF_PART_CALL_RANGES    /* struct prof_stored_call_range, by address */
};

struct __attribute__((may_alias)) prof_stored_part {
    uint32_t kind;
    struct prof_array entries;
};

struct __attribute__((may_alias)) prof_stored_function {
    uint32_t name, linkage_name;
};

/* It replaces the symbol's own name and function. Those still tell which build this is. */
struct __attribute__((may_alias)) prof_stored_symbol_name {
    uint32_t name, function;
};

/* See struct prof_inlined_call. `depth` is 1 more than that of `outer`, or else 1. */
struct __attribute__((may_alias)) prof_stored_call {
    uint32_t function, outer, depth, place;
};

struct __attribute__((may_alias)) prof_stored_call_range {
    uint32_t start;
    uint32_t call; /* the innermost; 0 for code that is not inlined */
};

typedef uint32_t __attribute__((may_alias)) prof_stored_number;

/* What `tickprof embed` writes at the start of the reserved array. The tables follow. */
#define PROF_EMBEDDED_MAGIC 0x464F52504B434954u /* "TICKPROF" */
struct __attribute__((may_alias)) prof_embedded {
    uint64_t magic;
    uint64_t array_address;  /* as linked, which gives the bias of a kernel that was moved */
    uint64_t anchor_address; /* of prof_tables_match_code, as linked; 0 if it has no symbol */
};

/* What ends an object file after the launcher has appended its tables. A tool that rewrites the
 * object drops both, so they cannot go stale. */
#define PROF_APPENDED_MAGIC 0x3144505041505400u /* "\0TPAPPD1"; the digit is its version */
struct __attribute__((packed, may_alias)) prof_appended {
    uint64_t object_size; /* the tables start at the next multiple of 8 */
    uint64_t magic;
};

PROF_INLINE const void *prof_tables_at(const struct prof_tables *tables, uint32_t offset)
{
    return (const char *)tables + offset;
}

bool prof_array_fits(const struct prof_tables *tables, struct prof_array array, size_t entry_size);
bool prof_parts_are_sound(const struct prof_tables *tables);

/* Empty if the tables lack it. */
struct prof_array prof_find_part(const struct prof_tables *tables, enum prof_part_kind kind);

/* Decodes a stored `place`. The file is NULL if it is no line. */
struct prof_line prof_line_of(const struct prof_tables *tables, uint32_t place);

/* How many of an array's entries start at or before `offset`. */
uint32_t prof_count_starts(const void *entries, size_t count, size_t entry_size, uint32_t offset);

/* Never 0. */
uint32_t prof_code_checksum(const uint8_t *code, uint32_t size);

#endif
