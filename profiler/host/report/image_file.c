#include "profiler/host/report/image_file.h"

#include <elf.h>

#include "profiler/host/symbols/tables.h"

/* Tables know code by its offset, so they serve wherever the object was loaded. */
#define ANY_MODULE_ADDRESS 0x10000000

struct image_file *image_file_new(const char *path, const GString *content, const char **problem)
{
    struct prof_build build = {0};
    *problem = tables_from_elf(content->str, content->len, ANY_MODULE_ADDRESS, &build);
    if (*problem)
        return NULL;
    const char *name = basename(path), *dot = strrchr(name, '.');
    struct image_file *file = g_new(struct image_file, 1);
    *file = (struct image_file){
        .path = g_strdup(path),
        .name = g_strndup(name, dot ? (size_t)(dot - name) : strlen(name)),
        .content = g_string_new_len(content->str, (gssize)content->len),
        .is_object = ((const Elf64_Ehdr *)content->str)->e_type == ET_REL,
        .tables = build.output,
        .id = prof_tables_id(build.output),
    };
    return file;
}

void image_file_free(void *file)
{
    struct image_file *freed = file;
    g_free(freed->path);
    g_free(freed->name);
    g_string_free(freed->content, true);
    g_free((void *)freed->tables);
    g_free(freed);
}
