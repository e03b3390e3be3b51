#include "profiler/host/report/image_file.h"

#include <elf.h>

struct image_file *image_file_new(const GString *content, struct tables_request request,
                                  enum image_notes notes, const char **problem)
{
    struct tables_source source;
    struct image_file *file = NULL;
    *problem = tables_read(&source, content, request);
    if (!*problem) {
        const char *name = basename(request.path), *dot = strrchr(name, '.');
        file = g_new(struct image_file, 1);
        *file = (struct image_file){
            .path = g_strdup(request.path),
            .name = g_strndup(name, dot ? (size_t)(dot - name) : strlen(name)),
            .debug_path = source.debug.content ? g_strdup(source.debug.path) : NULL,
            .content = g_string_new_len(content->str, (gssize)content->len),
            .is_object = source.linked.elf.relocatable,
            .tables = tables_make(&source, TABLES_WITH_CALLS),
            .id = prof_tables_id(source.build.output),
        };
    }
    if (file && notes != NOTE_NOTHING && source.build.has_symbols)
        tables_print_notes(&source, notes == NOTE_MISSING_DEBUG_DATA);
    tables_source_clear(&source);
    return file;
}

void image_file_free(void *file)
{
    struct image_file *freed = file;
    g_free(freed->path);
    g_free(freed->name);
    g_free(freed->debug_path);
    g_string_free(freed->content, true);
    g_free((void *)freed->tables);
    g_free(freed);
}

struct prof_bytes image_file_code_at(const struct image_file *file, uint64_t address)
{
    struct prof_elf elf;
    prof_elf_open(&elf, file->content->str, file->content->len);
    for (uint32_t i = 0; i < elf.section_count; i++) {
        const struct prof_elf_section *section = prof_elf_section_at(&elf, i);
        struct prof_bytes code = prof_elf_contents(&elf, section);
        if (section && prof_elf_is_code(section) && address - section->address < code.size)
            return (struct prof_bytes){code.start + (address - section->address),
                                       code.size - (address - section->address)};
    }
    return (struct prof_bytes){0};
}

uint64_t image_file_entry(const struct image_file *file)
{
    return ((const Elf64_Ehdr *)file->content->str)->e_entry;
}
