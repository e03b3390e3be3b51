/* Prepares module files, and hands out their slots. */
#include "kernel/module/module.h"

#include "kernel/libc/program.h"
#include "kernel/memory/heap.h"
#include "kernel/memory/pages.h"
#include "kernel/memory/paging.h"
#include "kernel/module/linked_view.h"
#include "kernel/task/lock.h"
#include "profiler/core/print.h"
#include "profiler/image/build.h"
#include "profiler/include/tickprof_port.h"
#include "profiler/sample/session.h"
#include "profiler/section/stacks.h"

#define SLOT_GAP ((uint64_t)64 * 1024) /* unmapped, so that an overrun faults */
#define KIB 1024

static struct mutex loader_lock;
static struct module *modules;
static uint64_t unused_area = MODULE_AREA_START;

static const struct layout_host host = {.find_export = libc_find_export,
                                        .find_run_variable = libc_find_run_variable,
                                        .descriptor_function = (uint64_t)libc_tls_descriptor,
                                        .thread_block_size = sizeof(struct thread_block)};

void module_print_no_memory(const char *name, size_t bytes)
{
    prof_fail(PROF_ERROR_MEMORY,
              "Not enough memory to load %s: it needs %zu KiB more, and %zu KiB are free.\n"
              "End other modules, or give the machine more (QEMU's -m).",
              name, (bytes + KIB - 1) / KIB, pages_free_count() * (PAGE_SIZE / KIB));
}

static void *allocate_pages(const struct module *module, size_t size)
{
    void *memory = pages_allocate(pages_for(size));
    if (!memory)
        module_print_no_memory(module->file->name, size);
    return memory;
}

static void free_pages(const void *memory, size_t size)
{
    if (memory)
        pages_free((void *)memory, pages_for(size));
}

static void *allocate_zeroed(const struct file *file, size_t size)
{
    void *memory = heap_allocate(size);
    if (!memory)
        module_print_no_memory(file->name, size);
    return memory;
}

/* Where the next new slot would start, or 0 if the area is used up. */
static uint64_t next_base(const struct module *module)
{
    uint64_t alignment = module->layout.alignment;
    uint64_t base = (unused_area + alignment - 1) / alignment * alignment;
    if (base + module->layout.size <= MODULE_AREA_END)
        return base;
    prof_fail(
        PROF_ERROR_MEMORY,
        "No addresses are left for %s: all modules share %u MiB of them. Restart the machine.",
        module->file->name, (MODULE_AREA_END - MODULE_AREA_START) >> 20);
    return 0;
}

static struct module_slot *add_slot(struct module *module)
{
    uint64_t base = next_base(module);
    struct module_slot *slot = base ? allocate_zeroed(module->file, sizeof(*slot)) : NULL;
    if (!slot)
        return NULL;
    if (prof_attach_tables(module->file->name, module->tables, base - module->link_base) !=
        PROF_OK) {
        prof_fail(PROF_ERROR_MEMORY, "The profiler has no room to name the code of %s.",
                  module->file->name);
        heap_free(slot);
        return NULL;
    }
    *slot = (struct module_slot){.next = module->slots, .base = base};
    module->slots = slot;
    unused_area = base + module->layout.size + SLOT_GAP;
    return slot;
}

/* Tables seldom outgrow their file, so the first try is nearly always the last. */
static bool build_tables(const struct module *module, struct prof_build *build)
{
    enum prof_status status = PROF_ERROR_MEMORY;
    for (size_t size = module->file->size; size > build->output_size; size = build->size) {
        free_pages(build->output, build->output_size);
        build->output_size = size;
        build->output = allocate_pages(module, size);
        if (!build->output)
            return false;
        status = prof_build_tables(build);
    }
    if (status != PROF_OK)
        return OBJECT_FAIL(&module->object, "%s.",
                           build->problem ? build->problem : "is too large");
    size_t kept = pages_for(build->size) * PAGE_SIZE;
    if (build->output_size > kept)
        free_pages((uint8_t *)build->output + kept, build->output_size - kept);
    build->output_size = build->size;
    return true;
}

static bool build_from_view(const struct module *module, void *view_memory,
                            struct prof_build *build)
{
    struct linked_view view = linked_view_make(&module->layout, module->link_base, view_memory);
    build->elf = view.elf;
    build->scratch_size = prof_build_scratch_needed(&view.elf);
    build->scratch = allocate_pages(module, build->scratch_size);
    bool built = build->scratch && build_tables(module, build);
    free_pages(build->scratch, build->scratch_size);
    build->unwind_damaged |= view.unwind_damaged;
    build->lines_damaged |= view.lines_damaged;
    if (built)
        prof_build_notes(build, module->file->name, prof_note);
    return built;
}

static void hide_from_sections(void (*suspend_or_resume)(void))
{
    uint64_t flags = prof_interrupts_off();
    if (prof_sections_exist())
        suspend_or_resume();
    prof_interrupts_restore(flags);
}

static bool add_tables_and_first_slot(struct module *module)
{
    module->link_base = next_base(module);
    size_t view_size = linked_view_size(&module->object);
    void *view_memory = module->link_base ? allocate_pages(module, view_size) : NULL;
    struct prof_build build = {0};
    /* Tables are the profiler's own work, and would otherwise show in a module's first profile. */
    hide_from_sections(prof_sections_suspend);
    prof_lock_and_pause();
    bool built = view_memory && build_from_view(module, view_memory, &build);
    prof_resume_and_unlock();
    hide_from_sections(prof_sections_resume);
    free_pages(view_memory, view_size);
    module->tables = build.output;
    if (built && add_slot(module))
        return true;
    free_pages(build.output, build.output_size);
    return false;
}

static struct module *add_module(const struct file *file)
{
    struct object object;
    if (!file->bytes) {
        module_print_no_memory(file->name, file->size);
        return NULL;
    }
    if (!object_open(&object, file->name, file->bytes, file->size))
        return NULL;
    struct module *module = allocate_zeroed(file, sizeof(*module) + layout_workspace_size(&object));
    if (!module)
        return NULL;
    *module = (struct module){.next = modules,
                              .file = file,
                              .object = object,
                              .malloc_symbol = object_find_global(&object, "malloc")};
    if (!layout_plan(&module->layout, &module->object, &host, module + 1) ||
        !add_tables_and_first_slot(module)) {
        heap_free(module);
        return NULL;
    }
    modules = module;
    return module;
}

struct module *module_prepare(const struct file *file)
{
    mutex_lock(&loader_lock);
    struct module *module = modules;
    while (module && module->file != file)
        module = module->next;
    if (!module)
        module = add_module(file);
    mutex_unlock(&loader_lock);
    return module;
}

struct module_slot *module_take_slot(struct module *module)
{
    mutex_lock(&loader_lock);
    struct module_slot *slot = module->slots;
    while (slot && slot->in_use)
        slot = slot->next;
    if (!slot)
        slot = add_slot(module);
    if (slot)
        slot->in_use = true;
    mutex_unlock(&loader_lock);
    return slot;
}

void module_release_slot(struct module_slot *slot)
{
    mutex_lock(&loader_lock);
    slot->in_use = false;
    mutex_unlock(&loader_lock);
}

void module_function_names(const struct file *file, prof_name_visitor *visit, void *context)
{
    struct object object;
    if (!file->bytes || !object_open_quietly(&object, file->bytes, file->size))
        return;
    for (uint32_t index = 0; index < object.symbol_count; index++)
        if (object_is_function(&object, &object.symbols[index]))
            visit(context, object_symbol_name(&object, &object.symbols[index]));
}
