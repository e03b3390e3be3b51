/* same_tables OBJECT ADDRESS makes the object's tables as the launcher does and as the kernel's
 * loader does. If they are the same bytes, it prints what they hold. */
#include <err.h>
#include <glib.h>
#include <stdio.h>

#include "kernel/module/relocate.h"
#include "profiler/host/symbols/tables.h"
#include "profiler/image/tables.h"
#include "profiler/include/tickprof_port.h"

static bool find_export(const char *name, uint64_t *address)
{
    (void)name;
    *address = 0x123450;
    return true;
}

static struct prof_build load(const void *file, size_t size, uint64_t address)
{
    static const struct layout_host host = {.find_export = find_export};
    struct object object;
    struct layout layout;
    if (!object_open(&object, NULL, file, size))
        errx(1, "the loader refuses the file");
    g_autofree void *workspace = g_malloc0(layout_workspace_size(&object));
    g_autofree void *memory = g_malloc(linked_view_size(&object));
    if (!layout_plan(&layout, &object, &host, workspace))
        errx(1, "the loader cannot place the file");
    linked_view_make(&layout, address, memory);
    struct prof_build build = {.output = g_malloc(4 * size), .output_size = 4 * size};
    if (prof_elf_open_any(&build.elf, memory, linked_view_size(&object)))
        errx(1, "the loader's view is no ELF file");
    build.scratch_size = prof_build_scratch_needed(&build.elf);
    g_autofree void *scratch = build.scratch = g_malloc(build.scratch_size);
    if (prof_build_tables(&build) != PROF_OK)
        errx(1, "the loader makes no tables");
    return build;
}

int main(int argc, char **argv)
{
    g_autofree char *file = NULL;
    size_t size;
    if (argc != 3 || !g_file_get_contents(argv[1], &file, &size, NULL))
        errx(1, "usage: same_tables OBJECT ADDRESS");
    struct prof_build guest = load(file, size, strtoull(argv[2], NULL, 0));
    struct tables_source source;
    const char *problem = tables_read(&source, &(GString){.str = file, .len = size},
                                      (struct tables_request){.path = argv[1]});
    if (problem)
        errx(1, "the file %s", problem);
    struct prof_build host = source.build;
    host.output = g_malloc(host.size);
    prof_copy_tables(host.output, source.build.output, strtoull(argv[2], NULL, 0));
    tables_source_clear(&source);
    if (host.size != guest.size || memcmp(host.output, guest.output, host.size) != 0 ||
        host.unwind_damaged != guest.unwind_damaged || host.lines_damaged != guest.lines_damaged)
        errx(1, "the tables differ");
    struct prof_tables_summary summary = prof_tables_summarize(host.output);
    printf("%lu %u %u %u %d\n", summary.code_address, summary.symbol_count,
           summary.unwind_row_count, summary.line_count, host.unwind_damaged + host.lines_damaged);
    g_free(host.output);
    g_free(guest.output);
    return 0;
}
