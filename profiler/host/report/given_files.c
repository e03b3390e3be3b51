#include "profiler/host/report/given_files.h"

#include <elf.h>

static struct given_file read_given_file(const char *option, const GPtrArray *debug_paths)
{
    struct given_file given = {0};
    const char *equals = strchr(option, '=');
    g_autofree char *before_at = g_strndup(option, strcspn(option, "@"));
    if (equals && equals > option && access(option, F_OK) != 0 && access(before_at, F_OK) != 0) {
        given.task = g_strndup(option, (size_t)(equals - option));
        option = equals + 1;
    }
    const char *at = strrchr(option, '@');
    given.has_address = at && access(option, F_OK) != 0 && !strchr(at, '/');
    if (given.has_address &&
        (g_ascii_strncasecmp(at, "@0x", strlen("@0x")) != 0 ||
         !g_ascii_string_to_unsigned(at + strlen("@0x"), 16, 0, UINT64_MAX, &given.address, NULL)))
        fail(STATUS_USAGE,
             "--symbols is \"%s\", which is no file. An address is written as in "
             "kernel.elf@0x200000",
             option);

    g_autofree char *path =
        g_strndup(option, given.has_address ? (size_t)(at - option) : strlen(option));
    g_autoptr(GString) content = file_read(path);
    const char *problem;
    given.file = image_file_new(content, (struct tables_request){path, debug_paths, false},
                                NOTE_MISSING_DEBUG_DATA, &problem);
    if (!given.file)
        fail(STATUS_FAILURE, "%s %s%s", path, problem,
             g_str_has_prefix(content->str, ELFMAG "\1")
                 ? ".\nIf objcopy made it 32-bit for Multiboot, give the file that it was made from"
                 : "");
    if (!prof_tables_summarize(given.file->tables).symbol_count)
        fail(STATUS_FAILURE,
             "%s has no symbols. Give the file as it was before it was stripped.\n"
             "eu-unstrip makes that again from it and its debug file",
             path);
    return given;
}

static void require_debug_file_used(const GArray *files, const char *path)
{
    for (guint i = 0; i < files->len; i++)
        if (g_strcmp0(g_array_index(files, struct given_file, i).file->debug_path, path) == 0)
            return;
    file_require(path);
    fail(STATUS_FAILURE, "%s is not the debug file of a program that --symbols gives", path);
}

GArray *given_files_read(const GPtrArray *options, const GPtrArray *debug_paths)
{
    GArray *files = g_array_new(false, false, sizeof(struct given_file));
    for (guint i = 0; i < options->len; i++) {
        struct given_file given = read_given_file(options->pdata[i], debug_paths);
        g_array_append_val(files, given);
    }
    for (guint i = 0; i < debug_paths->len; i++)
        require_debug_file_used(files, debug_paths->pdata[i]);
    return files;
}

static uint64_t lowest_loaded_address(const struct image_file *file)
{
    const GString *content = file->content;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)content->str;
    uint64_t lowest = UINT64_MAX, at = header->e_phoff;
    Elf64_Phdr segment;
    for (uint32_t i = 0; i < header->e_phnum && at <= content->len - sizeof segment; i++) {
        memcpy(&segment, content->str + at, sizeof segment);
        if (segment.p_type == PT_LOAD && segment.p_memsz)
            lowest = MIN(lowest, segment.p_vaddr);
        at += sizeof segment;
    }
    return lowest == UINT64_MAX ? prof_tables_summarize(file->tables).code_address : lowest;
}

uint64_t given_file_bias(const struct given_file *given)
{
    return given->has_address ? given->address - lowest_loaded_address(given->file) : 0;
}
