/* What an image's .debug_info says of its functions and their inlined calls. libdw reads it. */
#ifndef HOST_DEBUG_INFO_H
#define HOST_DEBUG_INFO_H

#include "profiler/host/symbols/linked.h"
#include "profiler/image/tables.h"

/* A function as one compilation unit describes it. */
struct source_function {
    const char *linkage_name; /* or else its name with its scopes, as in "a::b::f" */
    const char *name;         /* without scopes, and with any generic arguments */
    const char *file;         /* where it is defined; or NULL */
    uint32_t line, column;
    bool is_external;
    /* gcc names all of a function's lambdas alike, and what is made from them. This then differs.
     */
    uintptr_t instance;
};

struct inlined_call {
    const struct source_function *function;
    uint32_t outer, depth; /* calls are numbered from 1, and each comes after its `outer` */
    const char *file;      /* or NULL */
    uint32_t line;
};

struct call_range {
    uint32_t start, end; /* offsets in the image */
    uint32_t call;
};

enum debug_state {
    DEBUG_WHOLE,
    DEBUG_MISSING,
    DEBUG_DAMAGED,
    DEBUG_COMPRESSED, /* by a method that libelf lacks */
    DEBUG_SPLIT       /* some of it is in .dwo files */
};

struct debug_info {
    enum debug_state state;
    GArray *calls;
    GArray *ranges;         /* a later one takes its code from the earlier ones */
    GHashTable *entries;    /* from a symbol's start to the function that the code is of */
    GHashTable *full_paths; /* from a relative path, where its folder is known */
    GPtrArray *functions;
    GStringChunk *strings;
};

/* It leaves out code that the tables have no symbol for. Damage leaves it empty. */
void debug_info_read(struct debug_info *info, const struct linked_file *file,
                     const struct prof_tables *tables);
void debug_info_clear(struct debug_info *info);

#endif
