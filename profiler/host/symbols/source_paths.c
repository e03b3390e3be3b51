/* libdw would spell them otherwise, and run each unit's whole line program to get them. */
#include "profiler/host/symbols/source_paths.h"

void source_paths_init(struct source_paths *paths, const struct prof_elf *elf,
                       GStringChunk *strings)
{
    *paths = (struct source_paths){
        prof_line_sections_of(elf),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref), strings};
}

void source_paths_clear(struct source_paths *paths)
{
    g_hash_table_unref(paths->units);
}

static GPtrArray *read_paths(struct source_paths *paths, uint64_t offset)
{
    GPtrArray *all = g_ptr_array_new();
    struct prof_reader reader = prof_reader_of(paths->sections.lines, offset);
    struct prof_line_unit unit;
    if (!prof_read_line_unit(&reader, &unit))
        return all;
    g_autofree struct prof_line_name *room =
        g_new(struct prof_line_name, prof_line_unit_most_names(&unit));
    struct prof_line_names names = {.directories = room};
    if (!prof_read_line_names(&paths->sections, &unit, &names))
        return all;

    g_autoptr(GString) path = g_string_new("");
    for (uint32_t file = 0; file < names.file_count; file++) {
        struct prof_text parts[PROF_PATH_PARTS];
        uint32_t count = prof_path_parts(&names, &names.files[file], parts);
        g_string_truncate(path, 0);
        for (uint32_t i = 0; i < count; i++)
            g_string_append_printf(path, "%s%.*s", i ? "/" : "", PROF_TEXT_ARGS(parts[i]));
        g_ptr_array_add(all, count ? g_string_chunk_insert_const(paths->strings, path->str) : NULL);
    }
    return all;
}

static const GPtrArray *paths_of(struct source_paths *paths, uint64_t unit)
{
    GPtrArray *all = g_hash_table_lookup(paths->units, GSIZE_TO_POINTER(unit));
    if (!all)
        g_hash_table_insert(paths->units, GSIZE_TO_POINTER(unit), all = read_paths(paths, unit));
    return all;
}

void source_paths_resolve(struct source_paths *paths, uint64_t unit, const char *folder,
                          GHashTable *full_paths)
{
    const GPtrArray *all = paths_of(paths, unit);
    for (guint i = 0; i < all->len; i++) {
        if (!all->pdata[i] || g_path_is_absolute(all->pdata[i]))
            continue;
        g_autofree char *joined = g_build_filename(folder, all->pdata[i], NULL);
        void *full = g_string_chunk_insert_const(paths->strings, joined), *earlier;
        bool differs = g_hash_table_lookup_extended(full_paths, all->pdata[i], NULL, &earlier) &&
                       earlier != full;
        g_hash_table_insert(full_paths, all->pdata[i], differs ? NULL : full);
    }
}

const char *source_path(struct source_paths *paths, uint64_t unit, uint64_t file)
{
    const GPtrArray *all = paths_of(paths, unit);
    return file < all->len ? all->pdata[file] : NULL;
}
