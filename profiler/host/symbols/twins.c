#include "profiler/host/symbols/twins.h"

#include <elf.h>

#include "profiler/host/symbols/demangle.h"
#include "profiler/image/build/builder.h"

#define MOST_TWINS_NAMED 8

/* C libraries give one function more names, which are weak or start with underscores. So only the
 * names of the lowest rank at an address are twins. */
static size_t alias_rank(const struct prof_elf_symbol *symbol, const char *name)
{
    bool is_mangled = is_cplusplus_name(name) || is_rust_name(name);
    return is_mangled ? 0 : 2 * strspn(name, "_") + (ELF64_ST_BIND(symbol->info) == STB_WEAK);
}

/* From a symbol's start to the names of all the functions there. */
static GHashTable *names_by_start(const struct prof_elf *elf, const struct prof_tables *tables)
{
    GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    struct prof_symbol_table table = prof_symbol_table_of(elf);
    uint64_t code_address = prof_tables_summarize(tables).code_address;
    for (const struct prof_elf_symbol *at = table.symbols; at < table.symbols + table.count; at++) {
        const struct prof_elf_section *section = prof_elf_section_at(elf, at->section);
        const char *name = prof_elf_string(table.names, at->name);
        if (ELF64_ST_TYPE(at->info) != STT_FUNC || !at->size || !prof_elf_is_code(section) ||
            !name || !*name)
            continue;
        uint64_t start = at->value + (elf->relocatable ? section->address : 0) - code_address;
        void *key = GSIZE_TO_POINTER(start);
        size_t rank = alias_rank(at, name),
               best = GPOINTER_TO_SIZE(g_hash_table_lookup(ranks, key));
        if (rank < best || !g_hash_table_contains(names, key)) {
            g_hash_table_insert(names, key, g_ptr_array_new());
            g_hash_table_insert(ranks, key, GSIZE_TO_POINTER(best = rank));
        }
        if (rank == best)
            g_ptr_array_add(g_hash_table_lookup(names, key), (char *)name);
    }
    return names;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Sorted, and each once. */
static GPtrArray *readable_names(const GPtrArray *symbols, enum name_detail detail)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < symbols->len; i++) {
        bool is_private;
        struct prof_text text = prof_symbol_stem(symbols->pdata[i], &is_private);
        g_autofree char *stem = g_strndup(text.bytes, text.length);
        char *readable = demangle(stem, detail);
        g_ptr_array_add(all, readable ? readable : g_steal_pointer(&stem));
    }
    g_ptr_array_sort(all, compare_names);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < all->len; i++) {
        if (!i || strcmp(all->pdata[i], all->pdata[i - 1]) != 0)
            g_ptr_array_add(names, g_strdup(all->pdata[i]));
    }
    return names;
}

/* NULL if they are all one function's, as a constructor's two names are. Instances of a generic in
 * Rust may have one name between them. */
static char *join_names(const GPtrArray *symbols)
{
    g_autoptr(GPtrArray) distinct = readable_names(symbols, NAME_WITH_HASH);
    g_autoptr(GPtrArray) full = readable_names(symbols, NAME_WITH_PARAMETERS);
    g_autoptr(GPtrArray) brief = readable_names(symbols, NAME_ALONE);
    const GPtrArray *names = brief->len == full->len ? brief : full;
    GString *joined = g_string_new(names->pdata[0]);
    for (guint i = 1; i < MIN(names->len, MOST_TWINS_NAMED); i++)
        g_string_append_printf(joined, PROF_TWIN_SEPARATOR "%s", (char *)names->pdata[i]);
    if (names->len > MOST_TWINS_NAMED)
        g_string_append(joined, OR_ANOTHER);
    return g_string_free(joined, distinct->len == 1);
}

GHashTable *twins_find(const struct prof_elf *elf, const struct prof_tables *tables)
{
    g_autoptr(GHashTable) names = names_by_start(elf, tables);
    GHashTable *twins = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GHashTableIter each;
    void *start, *symbols;
    for (g_hash_table_iter_init(&each, names); g_hash_table_iter_next(&each, &start, &symbols);) {
        char *name = ((GPtrArray *)symbols)->len > 1 ? join_names(symbols) : NULL;
        if (name)
            g_hash_table_insert(twins, start, name);
    }
    return twins;
}
