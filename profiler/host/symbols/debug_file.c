#include "profiler/host/symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include "profiler/image/build/builder.h"

/* What a program and its debug file have in common. */
struct build_marks {
    uint64_t functions; /* a sum, since stripping may reorder the symbols */
    char *build_id;     /* in hex; these two may be NULL */
    char *link;
    GElf_Word link_crc;
};

static uint64_t sum_of_functions(const struct prof_elf *elf)
{
    struct prof_symbol_table table = prof_symbol_table_of(elf);
    uint64_t sum = 0;
    for (const struct prof_elf_symbol *at = table.symbols; at < table.symbols + table.count; at++) {
        const char *name = prof_elf_string(table.names, at->name);
        if (name && ELF64_ST_TYPE(at->info) == STT_FUNC)
            sum += prof_string_hash(name) * (2 * at->value + 1) * (2 * at->size + 1);
    }
    return sum;
}

static struct build_marks read_marks(const GString *file, const struct prof_elf *elf)
{
    struct build_marks marks = {.functions = sum_of_functions(elf)};
    elf_version(EV_CURRENT);
    Elf *handle = elf_memory(file->str, file->len);
    const void *id;
    GString *hex = g_string_new("");
    for (ssize_t i = 0, size = dwelf_elf_gnu_build_id(handle, &id); i < size; i++)
        g_string_append_printf(hex, "%02x", ((const uint8_t *)id)[i]);
    marks.build_id = g_string_free(hex, hex->len == 0);
    const char *link = dwelf_elf_gnu_debuglink(handle, &marks.link_crc);
    marks.link = link ? g_path_get_basename(link) : NULL;
    elf_end(handle);
    return marks;
}

static void clear_marks(struct build_marks *marks)
{
    g_free(marks->build_id);
    g_free(marks->link);
}

static bool has_debug_data(const struct prof_elf *elf)
{
    return prof_elf_find_section(elf, ".debug_info", NULL) != NULL;
}

/* An edit may move lines and no code. Only a build ID, or the link's checksum, can show that. */
static bool is_debug_file_of(const struct build_marks *program, const char *path,
                             const GString *file, const struct prof_elf *elf, bool *is_sure)
{
    struct build_marks marks = read_marks(file, elf);
    g_autofree char *name = g_path_get_basename(path);
    bool has_id = marks.build_id && program->build_id, has_link = !g_strcmp0(name, program->link);
    bool is_same =
        marks.functions == program->functions &&
        (!has_id || !strcmp(marks.build_id, program->build_id)) &&
        (!has_link || crc32_z(0, (const Bytef *)file->str, file->len) == program->link_crc);
    *is_sure = has_id || has_link;
    clear_marks(&marks);
    return is_same;
}

/* It frees the path, or keeps it in `found`. */
static void try_debug_file(struct debug_file *found, const struct build_marks *program, char *path)
{
    g_autofree char *owned = path, *bytes = NULL;
    size_t size;
    struct prof_elf elf;
    if (found->content || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &bytes, &size, NULL) || prof_elf_open(&elf, bytes, size) ||
        !has_debug_data(&elf))
        return;
    if (is_debug_file_of(program, path, &(GString){.str = bytes, .len = size}, &elf,
                         &found->is_sure))
        found->content = g_string_new_len(bytes, (gssize)size);
    g_free(found->path);
    found->path = g_steal_pointer(&owned);
}

struct debug_file debug_file_find(const char *path, const GString *program, const GPtrArray *given)
{
    static const char *const extensions[] = {".debug", ".dbg", ".sym"};
    struct debug_file found = {0};
    guint given_count = given ? given->len : 0;
    struct prof_elf elf;
    if (prof_elf_open(&elf, program->str, program->len) || (has_debug_data(&elf) && !given_count))
        return found;

    struct build_marks marks = read_marks(program, &elf);
    for (guint i = 0; i < given_count; i++)
        try_debug_file(&found, &marks, g_strdup(given->pdata[i]));
    if (!has_debug_data(&elf)) {
        g_autofree char *folder = g_path_get_dirname(path);
        const char *dot = strrchr(basename(path), '.');
        g_autofree char *stem = g_strndup(path, dot ? (size_t)(dot - path) : strlen(path));
        if (marks.link) {
            try_debug_file(&found, &marks, g_build_filename(folder, marks.link, NULL));
            try_debug_file(&found, &marks, g_build_filename(folder, ".debug", marks.link, NULL));
        }
        if (marks.build_id)
            try_debug_file(&found, &marks,
                           g_strdup_printf("/usr/lib/debug/.build-id/%.2s/%s.debug", marks.build_id,
                                           marks.build_id + 2));
        for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
            try_debug_file(&found, &marks, g_strconcat(path, extensions[i], NULL));
            try_debug_file(&found, &marks, g_strconcat(stem, extensions[i], NULL));
        }
    }
    clear_marks(&marks);
    return found;
}
