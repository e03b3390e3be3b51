/* An image's tables: its symbols, unwind rows and source lines in one position-independent,
 * versioned blob. Code is known by its offset from the image's lowest code address.
 * Lookups only read, so they are legal in the tick. */
#ifndef PROF_IMAGE_TABLES_H
#define PROF_IMAGE_TABLES_H

#include "profiler/image/rule.h"
#include "profiler/include/tickprof.h"

struct prof_tables;

/* Tables that know nothing. */
extern const struct prof_tables prof_no_tables;

struct prof_symbol {
    const char *name; /* as "f.cold"; "helper (a.c)" where the image has two of that name */
    uint32_t start, size;
    /* f, f.cold and f.part.0 are one function: they share this number and this name. */
    uint32_t function;
    const char *function_name;
};

struct prof_line {
    const char *file; /* the same pointer for the same file of an image */
    uint32_t line;
};

struct prof_function_names {
    const char *name;
    const char *linkage_name; /* as the compiler wrote it, so mangled in C++ and Rust */
};

#define PROF_MAX_INLINE_DEPTH 127

/* A call that the compiler replaced by the callee's code. They are numbered from 1. */
struct prof_inlined_call {
    const char *name;      /* the callee's */
    uint32_t function;     /* as a symbol's: the callee has one number, inlined or not */
    uint32_t outer;        /* the inlined call that holds this one; 0 if the symbol does */
    struct prof_line line; /* of the call */
};

/* Hashes of what the tables say. The last two are 0 where the tables do not say it. */
struct prof_image_id {
    uint64_t symbols, code, lines;
};

struct prof_tables_summary {
    uint64_t code_address; /* the link address of offset 0 */
    uint32_t code_size;
    uint32_t symbol_count, unwind_row_count, unsupported_row_count, line_count;
    uint32_t inferred_function_count; /* those with rows worked out from code, for want of CFI */
    bool unwind_damaged, lines_damaged;
};

/* Checks the blob's version and bounds, after which no lookup can fault. NULL if it is bad. */
const struct prof_tables *prof_tables_open(const void *blob);

struct prof_tables_summary prof_tables_summarize(const struct prof_tables *tables);

/* Symbols are numbered from 0, in the order of their addresses. */
struct prof_symbol prof_tables_symbol(const struct prof_tables *tables, uint32_t index);

bool prof_tables_find_symbol(const struct prof_tables *tables, uint32_t offset,
                             struct prof_symbol *symbol);
/* Its file is NULL, and its line 0, if there is none. */
struct prof_line prof_tables_find_line(const struct prof_tables *tables, uint32_t offset);

/* Whether the host made them, and so gave them demangled names and, room allowing, inlined calls.
 */
bool prof_tables_have_parts(const struct prof_tables *tables);

/* Functions, inlined ones too, are numbered from 0. Several numbers may have one name. */
uint32_t prof_tables_function_count(const struct prof_tables *tables);
struct prof_function_names prof_tables_function(const struct prof_tables *tables,
                                                uint32_t function);

/* The innermost inlined call whose code lies at the offset, or 0. */
uint32_t prof_tables_find_inlined_call(const struct prof_tables *tables, uint32_t offset);
struct prof_inlined_call prof_tables_inlined_call(const struct prof_tables *tables, uint32_t call);

struct prof_image_id prof_tables_id(const struct prof_tables *tables);
/* NULL if the two can be of one build; else what differs, as in "symbols". */
const char *prof_image_id_difference(struct prof_image_id left, struct prof_image_id right);

/* `offset` must be below the code's size. */
struct prof_rule prof_tables_find_rule(const struct prof_tables *tables, uint32_t offset);
/* True where a function starts and no call ends: as a return address, that was put there by hand.
 */
bool prof_tables_is_entry_alone(const struct prof_tables *tables, uint32_t offset);

/* Whether the code at the link address plus `bias` is what the tables were made from. It reads
 * that code, up to the first function that differs. Tables without checksums always match. */
bool prof_tables_match_code(const struct prof_tables *tables, uint64_t bias);

#endif
