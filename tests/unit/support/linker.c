#include "tests/unit/support/linker.h"

#include "kernel/module/relocate.h"
#include "profiler/image/build/build.h"

#include <stdlib.h>
#include <string.h>

#define BASE 0x10000000
#define MAX_FILLED_SIZE (1 << 20) /* a larger image is only laid out, to keep fuzzing fast */

static uint64_t address_of_exports;

static bool find_export(const char *name, uint64_t *address)
{
    (void)name;
    *address = address_of_exports;
    return address_of_exports != 0;
}

static struct linking fill(const struct layout *layout)
{
    size_t view_size = linked_view_size(layout->object);
    void *view_memory = malloc(view_size);
    linked_view_make(layout, BASE, view_memory);
    struct prof_build build = {0};
    if (prof_elf_open_any(&build.elf, view_memory, view_size))
        abort();
    build.scratch_size = prof_build_scratch_needed(&build.elf);
    build.scratch = malloc(build.scratch_size);
    prof_build_tables(&build);
    free(build.scratch);
    free(view_memory);

    uint8_t *image = calloc(1, layout->size);
    bool loaded = relocate_image(layout, BASE, image);
    free(image);
    return (struct linking){loaded, build.unwind_damaged, build.lines_damaged};
}

struct linking link_on_host(const void *bytes, size_t size, uint64_t export_address)
{
    static const struct layout_host host = {.find_export = find_export, .thread_block_size = 48};
    address_of_exports = export_address;
    void *copy = memcpy(malloc(size + !size), bytes, size);
    struct linking result = {0};
    struct object object;
    if (object_open(&object, "demo", copy, size)) {
        void *workspace = calloc(1, layout_workspace_size(&object));
        struct layout layout;
        result.loaded = layout_plan(&layout, &object, &host, workspace);
        if (result.loaded && layout.size <= MAX_FILLED_SIZE)
            result = fill(&layout);
        free(workspace);
    }
    free(copy);
    return result;
}
