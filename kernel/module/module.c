/* Prepares module files, and hands out their slots. */
#include "kernel/module/module.h"

#include "kernel/drivers/launcher.h"
#include "kernel/libc/program.h"
#include "kernel/memory/heap.h"
#include "kernel/memory/pages.h"
#include "kernel/memory/paging.h"
#include "kernel/module/relocate.h"
#include "kernel/task/lock.h"
#include "profiler/base/port.h"
#include "profiler/include/tickprof_probe.h"

#define SLOT_GAP ((uint64_t)64 * 1024) /* unmapped, so that an overrun faults */
#define KIB 1024

static struct mutex loader_lock = MUTEX("loader");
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

/* Returns the tables' size in pages, or 0 once it has printed why there are none. */
static size_t make_tables(struct module *module, const void *view, size_t view_size)
{
    const char *name = module->file->name;
    size_t size = 0, pages = 0;
    uint8_t *memory = NULL;
    bool warned = false;
    enum prof_status status;
    while ((status = prof_make_tables(name, view, view_size, memory, &size, &warned)) ==
           PROF_ERROR_MEMORY) {
        pages_free(memory, pages);
        pages = pages_for(size);
        memory = pages_allocate(pages);
        if (!memory) {
            module_print_no_memory(name, size);
            return 0;
        }
    }
    if (warned)
        launcher_report("note", 1);
    size_t kept = status == PROF_OK ? pages_for(size) : 0;
    pages_free(memory + kept * PAGE_SIZE, pages - kept);
    module->tables = memory;
    return kept;
}

static size_t make_tables_from_object(struct module *module)
{
    size_t view_size = linked_view_size(&module->object), pages = 0;
    void *view = allocate_zeroed(module->file, view_size);
    if (view) {
        linked_view_make(&module->layout, module->link_base, view);
        pages = make_tables(module, view, view_size);
    }
    heap_free(view);
    return pages;
}

/* Those that the host made have more names. It returns as make_tables does. */
static size_t find_or_make_tables(struct module *module)
{
    size_t size;
    const void *appended = prof_appended_tables(module->file->bytes, module->file->size, &size);
    if (!appended)
        return make_tables_from_object(module);
    module->tables = pages_allocate(pages_for(size));
    if (!module->tables) {
        module_print_no_memory(module->file->name, size);
        return 0;
    }
    prof_copy_tables(module->tables, appended, module->link_base);
    return pages_for(size);
}

static bool add_tables_and_first_slot(struct module *module)
{
    module->link_base = next_base(module);
    if (!module->link_base)
        return false;
    /* Tables are the profiler's own work, and would otherwise show in a module's first profile. */
    prof_pause_sections();
    bool paused = prof_pause_sampling() == PROF_OK;
    size_t pages = find_or_make_tables(module);
    if (paused)
        prof_resume_sampling();
    prof_resume_sections();
    if (pages && add_slot(module))
        return true;
    pages_free(module->tables, pages);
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
                              .malloc_symbol = object_find_global(&object, "malloc"),
                              .realloc_symbol = object_find_global(&object, "realloc")};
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

void module_function_names(const struct file *file, prof_name_visitor *visit, void *context)
{
    struct object object;
    if (!object_open(&object, NULL, file->bytes, file->size))
        return;
    for (uint32_t index = 0; index < object.symbol_count; index++)
        if (object_is_function(&object, &object.symbols[index]))
            visit(context, object_symbol_name(&object, &object.symbols[index]));
}
