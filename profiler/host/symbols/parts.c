/* The tables stay as they are, and the parts follow them. Only the list of source files is
 * replaced: its paths become full ones, and a file may hold calls and no instruction of its own. */
#include "profiler/host/symbols/parts.h"

#include "profiler/host/symbols/functions.h"
#include "profiler/image/format.h"

struct writer {
    const struct prof_tables *tables;
    GHashTable *full_paths;
    GString *output;
    GHashTable *strings; /* from a string to its offset */
    GHashTable *file_numbers;
    GArray *files, *parts;
};

static uint32_t put_string(struct writer *writer, const char *string)
{
    void *offset = g_hash_table_lookup(writer->strings, string);
    if (!offset) {
        g_hash_table_insert(writer->strings, (char *)string,
                            offset = GSIZE_TO_POINTER(writer->output->len));
        g_string_append_len(writer->output, string, (gssize)strlen(string) + 1);
    }
    return GPOINTER_TO_UINT(offset);
}

/* The alignment and the gap also serve the trailer, which must end at a multiple of 8. */
static struct prof_array put_array(struct writer *writer, GArray *array, size_t gap)
{
    size_t size = (size_t)array->len * g_array_get_element_size(array);
    while ((writer->output->len + size + gap) % PROF_WORD)
        g_string_append_c(writer->output, '\0');
    struct prof_array placed = {(uint32_t)writer->output->len, array->len};
    g_string_append_len(writer->output, array->data, (gssize)size);
    return placed;
}

/* The last that is written is listed first. That is the names, which are looked up most. */
static void put_part(struct writer *writer, enum prof_part_kind kind, GArray *entries)
{
    struct prof_stored_part part = {kind, put_array(writer, entries, 0)};
    g_array_prepend_val(writer->parts, part);
}

static void reuse_string(struct writer *writer, uint32_t offset)
{
    g_hash_table_insert(writer->strings, (void *)prof_tables_at(writer->tables, offset),
                        GUINT_TO_POINTER(offset));
}

static uint32_t add_file(struct writer *writer, const char *path)
{
    const char *full = g_hash_table_lookup(writer->full_paths, path);
    uint32_t offset = put_string(writer, full ? full : path);
    g_array_append_val(writer->files, offset);
    g_hash_table_insert(writer->file_numbers, (char *)path, GUINT_TO_POINTER(writer->files->len));
    return writer->files->len;
}

static void reuse_strings(struct writer *writer)
{
    const struct prof_tables *tables = writer->tables;
    const struct prof_stored_symbol *symbols = prof_tables_at(tables, tables->symbols.offset);
    for (uint32_t i = 0; i < tables->symbols.count; i++) {
        reuse_string(writer, symbols[i].name);
        reuse_string(writer, symbols[i].function_name);
    }
    const prof_stored_number *files = prof_tables_at(tables, tables->files.offset);
    for (uint32_t i = 0; i < tables->files.count; i++) {
        reuse_string(writer, files[i]);
        add_file(writer, prof_tables_at(tables, files[i]));
    }
}

/* Past the format's limits it is "no line", as it is where the lines were dropped. */
static uint32_t place_of(struct writer *writer, const struct inlined_call *call)
{
    if (!call->file || call->line > PROF_MAX_SOURCE_LINE || !writer->tables->lines.count)
        return 0;
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->file_numbers, call->file));
    if (!number && writer->files->len < PROF_MAX_SOURCE_FILES)
        number = add_file(writer, call->file);
    return number ? (number - 1) << PROF_LINE_BITS | call->line : 0;
}

static int compare_starts(const void *left, const void *right)
{
    uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
    return (first > second) - (first < second);
}

/* Drops each piece that starts where the one before does, or else that has the same call. */
static void drop_repeats(GArray *pieces, bool by_call)
{
    struct prof_stored_call_range *piece = (void *)pieces->data;
    guint count = 0;
    for (guint i = 0; i < pieces->len; i++) {
        if (!i || (by_call ? piece[i].call != piece[count - 1].call
                           : piece[i].start != piece[count - 1].start))
            piece[count++] = piece[i];
    }
    g_array_set_size(pieces, count);
}

/* Cuts the code wherever a range starts or ends, and gives each piece to the last range over it. */
static GArray *flatten_ranges(const GArray *ranges)
{
    const struct call_range *range = (void *)ranges->data;
    GArray *pieces = g_array_new(false, false, sizeof(struct prof_stored_call_range));
    for (guint i = 0; i < ranges->len; i++) {
        struct prof_stored_call_range ends[] = {{range[i].start, 0}, {range[i].end, 0}};
        g_array_append_vals(pieces, ends, G_N_ELEMENTS(ends));
    }
    g_array_sort(pieces, compare_starts);
    drop_repeats(pieces, false);
    struct prof_stored_call_range *piece = (void *)pieces->data;
    for (guint i = 0; i < ranges->len; i++) {
        uint32_t at = prof_count_starts(piece, pieces->len, sizeof *piece, range[i].start) - 1;
        for (; piece[at].start < range[i].end; at++)
            piece[at].call = range[i].call;
    }
    drop_repeats(pieces, true);
    return pieces;
}

/* Many calls are left with no code at all, so the others are numbered anew. */
static void put_calls(struct writer *writer, const struct debug_info *info,
                      struct functions *functions)
{
    const struct inlined_call *calls = (void *)info->calls->data;
    g_autoptr(GArray) pieces = flatten_ranges(info->ranges);
    struct prof_stored_call_range *piece = (void *)pieces->data;
    struct call_use {
        bool has_code;
        uint32_t symbol_start, number;
    } *uses = g_new0(struct call_use, info->calls->len + 1);
    for (guint i = 0; i < pieces->len; i++) {
        struct prof_symbol symbol = {0};
        prof_tables_find_symbol(writer->tables, piece[i].start, &symbol);
        for (uint32_t call = piece[i].call; call && !uses[call].has_code;
             call = calls[call - 1].outer)
            uses[call] = (struct call_use){true, symbol.start, 0};
    }

    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(struct prof_stored_call));
    for (guint i = 0; i < info->calls->len; i++) {
        struct call_use *use = &uses[i + 1];
        if (!use->has_code)
            continue;
        struct prof_stored_call call = {
            functions_add_inlined(functions, calls[i].function, use->symbol_start)->number,
            uses[calls[i].outer].number, calls[i].depth, place_of(writer, &calls[i])};
        use->number = g_array_append_val(kept, call)->len;
    }
    for (guint i = 0; i < pieces->len; i++)
        piece[i].call = uses[piece[i].call].number;
    g_free(uses);
    put_part(writer, PROF_PART_CALLS, kept);
    put_part(writer, PROF_PART_CALL_RANGES, pieces);
}

static void put_names(struct writer *writer, const struct functions *functions)
{
    g_autoptr(GArray) stored = g_array_new(false, false, sizeof(struct prof_stored_function));
    for (guint i = 0; i < functions->all->len; i++) {
        const struct function *function = functions->all->pdata[i];
        struct prof_stored_function names = {put_string(writer, function->shown), 0};
        names.linkage_name = put_string(writer, function->linkage_name);
        g_array_append_val(stored, names);
    }
    put_part(writer, PROF_PART_FUNCTIONS, stored);

    g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(struct prof_stored_symbol_name));
    for (uint32_t i = 0; i < writer->tables->symbols.count; i++) {
        struct prof_stored_symbol_name name = {put_string(writer, functions->symbols[i].name),
                                               functions->symbols[i].function->number};
        g_array_append_val(symbols, name);
    }
    put_part(writer, PROF_PART_SYMBOL_NAMES, symbols);
}

struct prof_tables *parts_add(const struct prof_tables *tables, const struct prof_elf *elf,
                              const struct debug_info *info, bool with_calls)
{
    g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) file_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct prof_stored_part));
    GString *output = g_string_new_len((const char *)tables, tables->size);
    struct writer writer = {tables, info->full_paths, output, strings, file_numbers, files, parts};
    reuse_strings(&writer);

    struct functions functions;
    functions_init(&functions, elf, tables, info);
    if (with_calls)
        put_calls(&writer, info, &functions);
    functions_name(&functions);
    put_names(&writer, &functions);
    functions_clear(&functions);

    struct prof_tables header = *tables;
    header.files = put_array(&writer, files, 0);
    struct prof_tables_trailer trailer = {put_array(&writer, parts, sizeof trailer),
                                          PROF_PARTS_VERSION};
    g_string_append_len(output, (const char *)&trailer, sizeof trailer);
    header.size = (uint32_t)output->len;
    header.flags |= PROF_TABLES_HAVE_PARTS;
    memcpy(output->str, &header, sizeof header);
    return (struct prof_tables *)g_string_free(output, output->len > UINT32_MAX);
}
