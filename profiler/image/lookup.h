/* Questions that probes ask of an image's tables: from a name or a line to code, and whether an
 * instruction is known to start somewhere. They search linearly, so they are not for the tick. */
#ifndef PROF_IMAGE_LOOKUP_H
#define PROF_IMAGE_LOOKUP_H

#include "profiler/base/text.h"
#include "profiler/image/tables.h"

/* Finds the symbols that fit a name best: "helper", "helper (a.c)", "f.part.0", a mangled name or
 * an ending. The bare name of a static function matches each of that name. Returns how many
 * there are, and gives the first. */
uint32_t prof_tables_find_name(const struct prof_tables *tables, struct prof_text name,
                               struct prof_symbol *symbol);

/* prof_visit_name_and_tail for each function, inlined ones too. */
void prof_tables_visit_names(const struct prof_tables *tables,
                             void (*visit)(void *context, const char *name), void *context);

/* Whether any of the symbol's code has a source line. Compilers leave some without on purpose. */
bool prof_symbol_has_lines(const struct prof_tables *tables, struct prof_symbol symbol);

/* Finds the lowest offset of a line. `file` is the end of a path, as "a.c" or "src/a.c". */
bool prof_tables_find_source(const struct prof_tables *tables, struct prof_text file, uint32_t line,
                             uint32_t *offset);

/* Whether a symbol, a line or an unwind row starts at the offset, and so an instruction does. */
bool prof_tables_is_boundary(const struct prof_tables *tables, uint32_t offset);

#endif
