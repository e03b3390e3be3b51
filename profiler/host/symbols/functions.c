/* Debug data describes a function again in each unit that uses it, so functions are told apart by a
 * key: what the source calls it, and where it is defined.
 *
 * A name is the shortest of these that no other function has. Symbols choose first, so their names
 * do not depend on what is inlined. A C symbol keeps the name that the guest would give it.
 *
 *     f    f(int)    f (a.cpp)    f (a.cpp:12)    f(int) (a.cpp:12)    f (#2) */
#include "profiler/host/symbols/functions.h"

#include "profiler/host/symbols/demangle.h"
#include "profiler/host/symbols/twins.h"
#include "profiler/image/build/builder.h"
#include "profiler/image/name.h"

enum {
    STRING_CHUNK = 1 << 16
};

static const struct name_form {
    bool is_full, has_file, has_line;
} name_forms[] = {{false, false, false},
                  {true, false, false},
                  {false, true, false},
                  {false, true, true},
                  {true, true, true}};

/* Frees the string, and returns a copy that lasts. */
static const char *keep(struct functions *functions, char *string)
{
    const char *kept = g_string_chunk_insert(functions->strings, string);
    g_free(string);
    return kept;
}

static struct function *add_function(struct functions *functions, struct function function)
{
    function.number = functions->all->len;
    g_ptr_array_add(functions->all, g_memdup2(&function, sizeof function));
    return functions->all->pdata[function.number];
}

/* `source` may be NULL. */
static char *full_name_of(const char *linkage_name, const struct source_function *source)
{
    g_autofree char *name = demangle(linkage_name, NAME_WITH_PARAMETERS);
    if (!name)
        return g_strdup(linkage_name);
    bool lacks_arguments =
        source && is_legacy_rust_name(linkage_name) && !g_str_has_suffix(name, ">");
    return g_strconcat(name, lacks_arguments ? strchr(source->name, '<') : NULL, NULL);
}

/* C++ promises that an external name is one function everywhere, however its header was reached. */
static char *key_of(const struct source_function *source)
{
    const char *linkage_name = source->linkage_name;
    g_autofree char *name = full_name_of(linkage_name, source);
    if (source->is_external && is_cplusplus_name(linkage_name))
        return g_steal_pointer(&name);
    /* Each crate may reach a file by another path, but Rust's names hold their crate. */
    const char *file = source->file ? source->file : "";
    g_autofree char *path =
        g_canonicalize_filename(is_rust_name(linkage_name) ? basename(file) : file, "/");
    return g_strdup_printf("%s\n%s\n%s:%u:%u:%lx", name, source->name, path, source->line,
                           source->column, source->instance);
}

/* It takes the key. `linkage_name` lasts, and `source` may be NULL. */
static struct function *function_with_key(struct functions *functions, char *key,
                                          const char *linkage_name,
                                          const struct source_function *source)
{
    struct function *function = g_hash_table_lookup(functions->by_key, key);
    if (!function) {
        char *name = demangle(linkage_name, NAME_ALONE);
        function = add_function(
            functions,
            (struct function){.linkage_name = linkage_name,
                              .name = name ? keep(functions, name) : linkage_name,
                              .full_name = keep(functions, full_name_of(linkage_name, source)),
                              .file = source && source->file ? basename(source->file) : NULL,
                              .line = source ? source->line : 0});
    }
    g_hash_table_insert(functions->by_key, key, function);
    return function;
}

/* The debug data of shared code describes only one of the twins. */
static struct function *add_inlined_in_twins(struct functions *functions,
                                             const struct source_function *source)
{
    g_autofree char *key = key_of(source);
    guint count = functions->all->len;
    struct function *function = function_with_key(functions, g_strconcat(key, "\nshared", NULL),
                                                  source->linkage_name, source);
    if (functions->all->len > count) {
        function->name = keep(functions, g_strconcat(function->name, OR_ANOTHER, NULL));
        function->full_name = keep(functions, g_strconcat(function->full_name, OR_ANOTHER, NULL));
    }
    return function;
}

struct function *functions_add_inlined(struct functions *functions,
                                       const struct source_function *source, uint32_t symbol_start)
{
    if (g_hash_table_contains(functions->twins, GUINT_TO_POINTER(symbol_start)))
        return add_inlined_in_twins(functions, source);
    struct function *function = g_hash_table_lookup(functions->by_source, source);
    if (!function) {
        function = function_with_key(functions, key_of(source), source->linkage_name, source);
        g_hash_table_insert(functions->by_source, (void *)source, function);
    }
    return function;
}

/* ---- Names ---- */

static char *name_in_form(const struct function *function, struct name_form form)
{
    const char *name = form.is_full ? function->full_name : function->name;
    if (!form.has_file || !function->file)
        return g_strdup(name);
    return form.has_line && function->line
               ? g_strdup_printf("%s (%s:%u)", name, function->file, function->line)
               : g_strdup_printf("%s (%s)", name, function->file);
}

/* `counts` has how often each name was asked for. */
static guint count_up(GHashTable *counts, const char *name)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name)) + 1;
    g_hash_table_insert(counts, (char *)name, GUINT_TO_POINTER(count));
    return count;
}

/* The name itself, which must last, or that with the next ordinal. */
static const char *take_name(struct functions *functions, GHashTable *taken, const char *name)
{
    for (guint ordinal; (ordinal = count_up(taken, name)) > 1;)
        name = keep(functions, g_strdup_printf("%s (#%u)", name, ordinal));
    return name;
}

static void name_in_form_if_unique(struct functions *functions, struct name_form form)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new_with_free_func(g_free);
    struct function **all = (struct function **)functions->all->pdata;
    for (guint i = 0; i < functions->all->len; i++) {
        g_ptr_array_add(wanted, all[i]->shown ? NULL : name_in_form(all[i], form));
        if (!all[i]->shown)
            count_up(counts, wanted->pdata[i]);
    }
    for (guint i = 0; i < functions->all->len; i++) {
        const char *name = wanted->pdata[i];
        if (name && g_hash_table_lookup(counts, name) == GUINT_TO_POINTER(1) &&
            !g_hash_table_contains(functions->taken, name))
            all[i]->shown = take_name(functions, functions->taken,
                                      g_string_chunk_insert(functions->strings, name));
    }
}

void functions_name(struct functions *functions)
{
    for (size_t i = 0; i < G_N_ELEMENTS(name_forms); i++)
        name_in_form_if_unique(functions, name_forms[i]);
    for (guint i = 0; i < functions->all->len; i++) {
        struct function *function = functions->all->pdata[i];
        if (!function->shown)
            function->shown = take_name(functions, functions->taken, function->name);
    }
}

/* ---- Symbols ---- */

/* The name in the ELF file, which the tables may have given an origin. */
static char *as_linked(const char *name)
{
    return g_strndup(name, prof_name_without_origin(prof_text_of(name)).length);
}

/* Each unit may have its own copy of a static function from a header. An inlined call is then of
 * neither copy, so their key is left without a function. */
static struct function *add_c_function(struct functions *functions, const char *shown,
                                       const char *linkage_name,
                                       const struct source_function *source)
{
    struct function *function =
        add_function(functions, (struct function){.shown = shown, .linkage_name = linkage_name});
    count_up(functions->taken, shown);
    if (source) {
        char *key = key_of(source);
        bool is_copy = g_hash_table_contains(functions->by_key, key);
        g_hash_table_insert(functions->by_key, key, is_copy ? NULL : function);
    }
    return function;
}

/* `head` stands for all the symbols that the tables count as one function. */
static struct function *add_linked_function(struct functions *functions, struct prof_symbol head,
                                            const struct source_function *source)
{
    bool is_private;
    g_autofree char *symbol_name = as_linked(head.name);
    prof_symbol_stem(symbol_name, &is_private);
    const char *linkage_name = keep(functions, as_linked(head.function_name));
    g_autofree char *readable = demangle(linkage_name, NAME_ALONE);
    if (!readable && !(is_private && source))
        return add_c_function(functions, head.function_name, linkage_name, source);
    if (source)
        return function_with_key(functions, key_of(source), linkage_name, source);

    /* Rust's symbols come from units whose names hold hashes, and are unique without them. */
    const char *key = is_rust_name(linkage_name) ? linkage_name : head.function_name;
    struct function *function = function_with_key(functions, g_strdup(key), linkage_name, NULL);
    const char *origin = key + strlen(linkage_name);
    if (*origin)
        function->file =
            keep(functions, g_strndup(origin + strlen(" ("), strlen(origin) - strlen(" ()")));
    return function;
}

/* The function's name, and the symbol's suffix, such as ".cold", up to any hash. */
static const char *symbol_name_of(struct functions *functions, struct prof_symbol symbol,
                                  const struct function *function)
{
    if (function->shown == symbol.function_name)
        return symbol.name;
    bool is_private;
    g_autofree char *linked = as_linked(symbol.name);
    const char *suffix = linked + prof_symbol_stem(linked, &is_private).length;
    if (!*suffix || is_private)
        return function->shown;
    size_t length = prof_name_without_origin(prof_text_of(function->shown)).length;
    return keep(functions, g_strdup_printf("%.*s%s%s", (int)length, function->shown, suffix,
                                           function->shown + length));
}

static void add_symbols(struct functions *functions, const struct prof_tables *tables,
                        const struct debug_info *info)
{
    GHashTable *twins = functions->twins;
    uint32_t count = prof_tables_summarize(tables).symbol_count;
    const struct source_function **sources = g_new0(const struct source_function *, count);
    struct function **of_head = g_new0(struct function *, count);
    for (uint32_t i = 0; i < count; i++) {
        struct prof_symbol symbol = prof_tables_symbol(tables, i);
        void *start = GUINT_TO_POINTER(symbol.start);
        if (!sources[symbol.function] && !g_hash_table_contains(twins, start))
            sources[symbol.function] = g_hash_table_lookup(info->entries, start);
    }
    for (uint32_t i = 0; i < count; i++) {
        struct prof_symbol symbol = prof_tables_symbol(tables, i);
        const char *shared = g_hash_table_lookup(twins, GUINT_TO_POINTER(symbol.start));
        if (shared) {
            shared = g_string_chunk_insert(functions->strings, shared);
            functions->symbols[i].function = add_function(
                functions,
                (struct function){.linkage_name = keep(functions, as_linked(symbol.function_name)),
                                  .name = shared,
                                  .full_name = shared});
            continue;
        }
        if (!of_head[symbol.function])
            of_head[symbol.function] = add_linked_function(
                functions, prof_tables_symbol(tables, symbol.function), sources[symbol.function]);
        functions->symbols[i].function = of_head[symbol.function];
    }
    g_free(sources);
    g_free(of_head);
}

void functions_init(struct functions *functions, const struct prof_elf *elf,
                    const struct prof_tables *tables, const struct debug_info *info)
{
    uint32_t count = prof_tables_summarize(tables).symbol_count;
    *functions =
        (struct functions){.all = g_ptr_array_new_with_free_func(g_free),
                           .symbols = g_new(struct named_symbol, count),
                           .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           .twins = twins_find(elf, tables),
                           .by_source = g_hash_table_new(NULL, NULL),
                           .taken = g_hash_table_new(g_str_hash, g_str_equal),
                           .strings = g_string_chunk_new(STRING_CHUNK)};
    add_symbols(functions, tables, info);
    functions_name(functions);

    /* One function may have several symbols, whose offsets ProfRep must keep apart. */
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < count; i++) {
        struct named_symbol *symbol = &functions->symbols[i];
        symbol->name =
            take_name(functions, taken,
                      symbol_name_of(functions, prof_tables_symbol(tables, i), symbol->function));
    }
}

void functions_clear(struct functions *functions)
{
    g_ptr_array_unref(functions->all);
    g_free(functions->symbols);
    g_hash_table_unref(functions->by_key);
    g_hash_table_unref(functions->by_source);
    g_hash_table_unref(functions->twins);
    g_hash_table_unref(functions->taken);
    g_string_chunk_free(functions->strings);
}
