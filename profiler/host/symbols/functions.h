/* Decides which symbols and inlined calls are one function, and gives each a name of its own. */
#ifndef HOST_FUNCTIONS_H
#define HOST_FUNCTIONS_H

#include "profiler/host/symbols/debug_info.h"

struct function {
    uint32_t number;
    const char *shown; /* the name that no other has, once they are named */
    const char *linkage_name;

    /* What that name is made from. */
    const char *name, *full_name; /* the second with its parameters or generic arguments */
    const char *file;             /* or NULL */
    uint32_t line;
};

struct named_symbol {
    const char *name;
    struct function *function;
};

struct functions {
    GPtrArray *all;               /* by number */
    struct named_symbol *symbols; /* beside those of the tables */
    GHashTable *by_key, *by_source, *twins, *taken;
    GStringChunk *strings;
};

/* Makes and names the functions that have symbols. `tables` have no parts yet, and outlive this. */
void functions_init(struct functions *functions, const struct prof_elf *elf,
                    const struct prof_tables *tables, const struct debug_info *info);
void functions_clear(struct functions *functions);

/* The function of a call inside that symbol. It may be one that has a symbol too. A new one gets
 * its name from functions_name. */
struct function *functions_add_inlined(struct functions *functions,
                                       const struct source_function *source, uint32_t symbol_start);
void functions_name(struct functions *functions);

#endif
