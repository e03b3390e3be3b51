/* What the parts of a build share. The output is written from front to back, and what does not
 * fit is still counted, so one run both builds and measures. */
#ifndef PROF_IMAGE_BUILD_BUILDER_H
#define PROF_IMAGE_BUILD_BUILDER_H

#include "profiler/base/numbers.h"
#include "profiler/base/text.h"
#include "profiler/image/build/build.h"
#include "profiler/image/format.h"

/* A symbol that names code. */
struct prof_code_symbol {
    struct prof_stored_symbol stored;
    const struct prof_elf_symbol *source;
    const char *name;
    uint32_t file; /* the index of its STT_FILE symbol; 0 if it is global or has none */
    uint32_t run;  /* neighbours from one source file share this number */
};

struct prof_builder {
    struct prof_build *build;
    const struct prof_elf *elf;
    struct prof_tables header;
    size_t size;                              /* of the output so far */
    size_t scratch_used;                      /* a part gives back what it took by restoring this */
    const struct prof_elf_section *main_code; /* the largest code section */
    struct prof_code_symbol *symbols;         /* header.symbols.count of them, by address */
    struct prof_rule last_rule;
    uint32_t symbols_passed;   /* by the rows so far */
    uint64_t plt_size;         /* so far */
    struct prof_shape *shapes; /* room for tracing a function of `shape_count` bytes */
    uint32_t shape_count;
    const struct prof_code_symbol *corrected; /* the function whose FDE needs fixing, or NULL */
};

struct prof_sort_item {
    uint64_t key;
    uint32_t index, extra;
};

/* By key, and then by index. Unlike prof_sort it works in place, so that a small block will do. */
void prof_sort_items(struct prof_sort_item *items, size_t count);

/* Scratch space, not zeroed. Each part asks for no more than its *_scratch function said. */
void *prof_builder_take(struct prof_builder *builder, size_t count, size_t item_size);
size_t prof_builder_room(size_t count, size_t item_size);

void prof_builder_put(struct prof_builder *builder, const void *bytes, size_t size);
void prof_builder_put_text(struct prof_builder *builder, struct prof_text text);

/* Aligns the output for an array, and returns the array, still empty. */
struct prof_array prof_builder_begin_array(struct prof_builder *builder);

/* False unless `size` bytes at this link address all lie in the image's code range. */
bool prof_builder_covers(const struct prof_builder *builder, uint64_t address, uint64_t size);

/* Whether any code section holds the address, even outside the image's code range. */
bool prof_builder_is_code(const struct prof_builder *builder, uint64_t address);

/* A symbol's code, or nothing if its bytes are not in memory. */
struct prof_bytes prof_builder_code(const struct prof_builder *builder,
                                    const struct prof_code_symbol *symbol);

/* ---- The parts, in the order in which they run ---- */

struct prof_symbol_table {
    const struct prof_elf_symbol *symbols;
    uint32_t count;
    struct prof_bytes names;
};

struct prof_symbol_table prof_symbol_table_of(const struct prof_elf *elf);
bool prof_symbol_is_data(const struct prof_elf_symbol *symbol);

size_t prof_symbols_scratch(const struct prof_elf *elf);
void prof_build_symbols(struct prof_builder *builder);

/* Writes the names, and sorts the symbols into functions. `items` has room for one a symbol. */
void prof_build_names(struct prof_builder *builder, struct prof_sort_item *items);
bool prof_name_is_cold(const char *name);
/* The "f" of f.part.0. `is_private` says if link-time optimisation gave it a suffix of its own. */
struct prof_text prof_symbol_stem(const char *name, bool *is_private);

size_t prof_rows_scratch(const struct prof_elf *elf);
void prof_build_rows(struct prof_builder *builder);

/* Rows come in the order of their addresses. One that changes nothing is dropped. */
void prof_builder_put_row(struct prof_builder *builder, uint32_t start, struct prof_rule rule);

/* The most bytes of one function that are traced. */
uint32_t prof_traced_size_limit(const struct prof_elf *elf);

/* Call it before the rows of the symbol's FDE. True if the FDE must be ignored; else it may set
 * `corrected`, and prof_put_corrected_rows then corrects the FDE's rows from start to end. */
bool prof_fde_must_be_ignored(struct prof_builder *builder, const struct prof_code_symbol *symbol);
void prof_put_corrected_rows(struct prof_builder *builder, uint32_t start, uint32_t end,
                             struct prof_rule rule);

/* Works out rows from the code of symbol `index`, up to `end` at most. Returns the index of the
 * first symbol that it did not cover; `*reached` is where its rows end. */
uint32_t prof_infer_rows(struct prof_builder *builder, uint32_t index, uint32_t end,
                         uint32_t *reached);

/* False only if its last instruction is known to be no call. */
bool prof_may_end_in_call(struct prof_bytes code);

size_t prof_lines_scratch(const struct prof_elf *elf);
void prof_build_lines(struct prof_builder *builder);

#endif
