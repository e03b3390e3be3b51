/* One walk over all entries notes the inlined calls, and which scope holds each function. Functions
 * are described afterwards, since link-time optimisation defines them in other units. */
#include "profiler/host/symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "profiler/host/symbols/demangle.h"
#include "profiler/host/symbols/source_paths.h"

enum {
    MAX_NESTING = 1000, /* of entries; and these bound loops in damaged data */
    MAX_SCOPES = 64,
    MAX_REFERENCES = 16,
    STRING_CHUNK = 1 << 16
};

struct function_entry {
    struct source_function function;
    Dwarf_Die die;
};

struct reader {
    struct debug_info *info;
    const struct prof_tables *tables;
    uint64_t code_address;
    struct source_paths paths;
    GHashTable *functions; /* these two from an entry's address in memory */
    GHashTable *scopes;    /* to the Dwarf_Die of the scope that holds it */
    GPtrArray *scope_dies;
};

/* Where the walk is. */
struct position {
    Dwarf_Die *scope;
    bool is_in_code; /* in a function that the linker kept */
    uint32_t call;
    uint32_t nesting;
};

static uint32_t number_of(Dwarf_Attribute *attribute)
{
    Dwarf_Word number;
    return attribute && dwarf_formudata(attribute, &number) == 0 && number <= UINT32_MAX
               ? (uint32_t)number
               : 0;
}

/* The number counts in the unit that holds the attribute. */
static const char *path_of(struct reader *reader, Dwarf_Attribute *attribute)
{
    Dwarf_Die unit;
    Dwarf_Attribute lines;
    if (!attribute || !dwarf_cu_die(attribute->cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        !dwarf_attr(&unit, DW_AT_stmt_list, &lines))
        return NULL;
    return source_path(&reader->paths, number_of(&lines), number_of(attribute));
}

static const struct source_function *function_for(struct reader *reader, Dwarf_Die *die)
{
    struct function_entry *entry = g_hash_table_lookup(reader->functions, die->addr);
    if (!entry) {
        entry = g_new0(struct function_entry, 1);
        entry->die = *die;
        g_hash_table_insert(reader->functions, die->addr, entry);
        g_ptr_array_add(reader->info->functions, entry);
    }
    return &entry->function;
}

/* Steps through the entry's ranges that start in a symbol, and cuts each at that symbol's end.
 * Start with `at` 0. Returns the next `at`, or 0 at the end, or -1 on damage. */
static ptrdiff_t next_range(const struct reader *reader, Dwarf_Die *die, ptrdiff_t at,
                            Dwarf_Addr *base, struct call_range *range)
{
    Dwarf_Addr start, end;
    while ((at = dwarf_ranges(die, at, base, &start, &end)) > 0) {
        uint64_t offset = start - reader->code_address;
        struct prof_symbol symbol;
        /* A linker moves what it discards to address 0 or 1, or to the other end. Only its name
         * shows that a function is truly at 0. */
        if (start < end && offset <= UINT32_MAX &&
            prof_tables_find_symbol(reader->tables, (uint32_t)offset, &symbol) &&
            (start > 1 || g_strcmp0(dwarf_diename(die), symbol.name) == 0)) {
            range->start = (uint32_t)offset;
            range->end = (uint32_t)MIN(end - reader->code_address, symbol.start + symbol.size);
            break;
        }
    }
    return at;
}

/* Of two descriptions of the same code, the first counts, as in the table of lines. */
static bool enter_function(struct reader *reader, Dwarf_Die *die, struct position *inside)
{
    inside->is_in_code = false;
    inside->call = 0;
    Dwarf_Addr base;
    struct call_range range;
    ptrdiff_t at = 0;
    while ((at = next_range(reader, die, at, &base, &range)) > 0) {
        void *key = GUINT_TO_POINTER(range.start);
        if (!g_hash_table_contains(reader->info->entries, key)) {
            g_hash_table_insert(reader->info->entries, key, (void *)function_for(reader, die));
            inside->is_in_code = true;
        }
    }
    return at == 0;
}

static bool enter_call(struct reader *reader, Dwarf_Die *die, struct position *inside)
{
    GArray *calls = reader->info->calls;
    uint32_t depth =
        inside->call ? g_array_index(calls, struct inlined_call, inside->call - 1).depth : 0;
    if (!inside->is_in_code || depth == PROF_MAX_INLINE_DEPTH)
        return true;
    Dwarf_Attribute attribute;
    Dwarf_Die callee;
    if (!dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &callee) ||
        dwarf_tag(&callee) != DW_TAG_subprogram)
        return false;
    struct inlined_call call = {function_for(reader, &callee), inside->call, depth + 1, NULL, 0};
    call.file = path_of(reader, dwarf_attr(die, DW_AT_call_file, &attribute));
    call.line = number_of(dwarf_attr(die, DW_AT_call_line, &attribute));
    inside->call = g_array_append_val(calls, call)->len;

    Dwarf_Addr base;
    struct call_range range = {.call = inside->call};
    ptrdiff_t at = 0;
    while ((at = next_range(reader, die, at, &base, &range)) > 0)
        g_array_append_val(reader->info->ranges, range);
    return at == 0;
}

static bool is_scope(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* False on damage. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes at most MAX_NESTING deep. */
static bool walk_children(struct reader *reader, Dwarf_Die *parent, struct position position)
{
    Dwarf_Die die;
    int status = position.nesting++ < MAX_NESTING ? dwarf_child(parent, &die) : -1;
    for (; status == 0; status = dwarf_siblingof(&die, &die)) {
        struct position inside = position;
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_invalid ||
            (tag == DW_TAG_subprogram && !enter_function(reader, &die, &inside)) ||
            (tag == DW_TAG_inlined_subroutine && !enter_call(reader, &die, &inside)))
            return false;
        if (is_scope(tag) && position.scope)
            g_hash_table_insert(reader->scopes, die.addr, position.scope);
        if (dwarf_haschildren(&die) <= 0)
            continue;
        if (is_scope(tag))
            g_ptr_array_add(reader->scope_dies, inside.scope = g_memdup2(&die, sizeof die));
        if (!walk_children(reader, &die, inside))
            return false;
    }
    return status > 0;
}

static void resolve_paths(struct reader *reader, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (folder && g_path_is_absolute(folder) && dwarf_attr(unit, DW_AT_stmt_list, &attribute))
        source_paths_resolve(&reader->paths, number_of(&attribute), folder,
                             reader->info->full_paths);
}

static enum debug_state walk_units(struct reader *reader, Dwarf *dwarf)
{
    enum debug_state state = DEBUG_WHOLE;
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    uint8_t type;
    int status;
    size_t count = 0;
    for (; (status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL)) == 0; count++) {
        if (type == DW_UT_skeleton)
            state = DEBUG_SPLIT;
        if (!die.addr || !walk_children(reader, &die, (struct position){0}))
            return DEBUG_DAMAGED;
        resolve_paths(reader, &die);
    }
    return status > 0 && count ? state : DEBUG_DAMAGED;
}

/* ---- Names ---- */

static const char *linkage_name_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    if (dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute) ||
        dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute))
        return dwarf_formstring(&attribute);
    return NULL;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die next;
    for (int i = 0; i < MAX_REFERENCES &&
                    (dwarf_attr(&die, DW_AT_abstract_origin, &attribute) ||
                     dwarf_attr(&die, DW_AT_specification, &attribute)) &&
                    dwarf_formref_die(&attribute, &next);
         i++)
        die = next;
    return die;
}

/* Or NULL. */
static Dwarf_Die *scope_of(const struct reader *reader, Dwarf_Die die)
{
    return g_hash_table_lookup(reader->scopes, declaration_of(die).addr);
}

/* gcc gives no linkage name to what cannot be linked to, such as a lambda. */
static char *name_with_scopes(const struct reader *reader, Dwarf_Die *die, const char *own)
{
    GString *name = g_string_new(own);
    for (int i = 0; i < MAX_SCOPES && (die = scope_of(reader, *die)); i++) {
        const char *linkage_name =
            dwarf_tag(die) == DW_TAG_subprogram ? linkage_name_of(die) : NULL;
        g_autofree char *whole = linkage_name ? demangle(linkage_name, NAME_ALONE) : NULL;
        const char *scope = whole ? whole : dwarf_diename(die);
        if (!scope)
            scope = dwarf_tag(die) == DW_TAG_namespace          ? "(anonymous namespace)"
                    : g_str_has_prefix(name->str, "operator()") ? "{lambda}"
                                                                : "{unnamed type}";
        g_string_prepend(g_string_prepend(name, "::"), scope);
        if (whole)
            break;
    }
    return g_string_free(name, false);
}

/* False if a name cannot be read. */
static bool describe_function(struct reader *reader, struct function_entry *entry)
{
    struct source_function *function = &entry->function;
    Dwarf_Die *die = &entry->die;
    Dwarf_Attribute attribute;
    const char *name = dwarf_diename(die), *linkage_name = linkage_name_of(die);
    if (!name && dwarf_hasattr_integrate(die, DW_AT_name))
        return false;
    name = name && *name ? name : "[unnamed]";
    g_autofree char *scoped = linkage_name ? NULL : name_with_scopes(reader, die, name);
    function->name = g_string_chunk_insert(reader->info->strings, name);
    function->linkage_name =
        g_string_chunk_insert(reader->info->strings, scoped ? scoped : linkage_name);
    if (scoped && (strstr(scoped, "lambda") || strstr(scoped, "unnamed")))
        function->instance = (uintptr_t)declaration_of(*die).addr;
    function->is_external = dwarf_hasattr_integrate(die, DW_AT_external);
    if (!dwarf_hasattr_integrate(die, DW_AT_decl_line) && scope_of(reader, *die))
        die = scope_of(reader, *die); /* a lambda's type has its place */
    function->file = path_of(reader, dwarf_attr_integrate(die, DW_AT_decl_file, &attribute));
    function->line = number_of(dwarf_attr_integrate(die, DW_AT_decl_line, &attribute));
    function->column = number_of(dwarf_attr_integrate(die, DW_AT_decl_column, &attribute));
    return true;
}

static enum debug_state read_dwarf(struct reader *reader, const struct linked_file *file)
{
    const struct prof_elf_section *section = prof_elf_find_section(&file->elf, ".debug_info", NULL);
    if (!section || !section->size)
        return DEBUG_MISSING;
    if (section->flags & PROF_ELF_COMPRESSED)
        return DEBUG_COMPRESSED;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(file->bytes->str, file->bytes->len);
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    enum debug_state state = dwarf ? walk_units(reader, dwarf) : DEBUG_DAMAGED;
    for (guint i = 0; state != DEBUG_DAMAGED && i < reader->info->functions->len; i++) {
        if (!describe_function(reader, reader->info->functions->pdata[i]))
            state = DEBUG_DAMAGED;
    }
    dwarf_end(dwarf);
    elf_end(elf);
    return state;
}

void debug_info_read(struct debug_info *info, const struct linked_file *file,
                     const struct prof_tables *tables)
{
    *info = (struct debug_info){.calls = g_array_new(false, false, sizeof(struct inlined_call)),
                                .ranges = g_array_new(false, false, sizeof(struct call_range)),
                                .full_paths = g_hash_table_new(g_str_hash, g_str_equal),
                                .entries = g_hash_table_new(NULL, NULL),
                                .functions = g_ptr_array_new_with_free_func(g_free),
                                .strings = g_string_chunk_new(STRING_CHUNK)};
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) scopes = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) scope_dies = g_ptr_array_new_with_free_func(g_free);
    struct reader reader = {.info = info,
                            .tables = tables,
                            .code_address = prof_tables_summarize(tables).code_address,
                            .functions = functions,
                            .scopes = scopes,
                            .scope_dies = scope_dies};
    source_paths_init(&reader.paths, &file->elf, info->strings);
    info->state = read_dwarf(&reader, file);
    source_paths_clear(&reader.paths);
    if (info->state == DEBUG_DAMAGED) {
        g_array_set_size(info->calls, 0);
        g_array_set_size(info->ranges, 0);
        g_hash_table_remove_all(info->entries);
        g_hash_table_remove_all(info->full_paths);
    }
}

void debug_info_clear(struct debug_info *info)
{
    g_array_unref(info->calls);
    g_array_unref(info->ranges);
    g_hash_table_unref(info->entries);
    g_hash_table_unref(info->full_paths);
    g_ptr_array_unref(info->functions);
    g_string_chunk_free(info->strings);
}
