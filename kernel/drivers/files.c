/* Makes the list of files. */
#include "kernel/drivers/files.h"

#include "kernel/drivers/fw_cfg.h"
#include "kernel/drivers/multiboot.h"
#include "kernel/memory/bytes.h"
#include "kernel/memory/heap.h"
#include "kernel/memory/pages.h"
#include "profiler/base/numbers.h"

#define HOST_PREFIX "opt/tickprof/"
#define PAGES_LEFT_FOR_THE_KERNEL (8 * MIB / PAGE_SIZE)

static const struct file *first;

/* An earlier file of the same name stays. */
static void add(const char *name, const void *bytes, size_t size, bool from_host)
{
    struct file *file = heap_allocate(sizeof(*file));

    if (!file)
        return;
    *file = (struct file){.bytes = bytes, .size = size, .from_host = from_host};
    prof_string_copy(file->name, sizeof(file->name), name);
    if (!file->name[0] || file_named(prof_text_of(file->name))) {
        heap_free(file);
        return;
    }
    const struct file **link = &first;
    while (*link && memcmp((*link)->name, file->name, sizeof(file->name)) < 0)
        link = &((struct file *)*link)->next;
    file->next = *link;
    *link = file;
}

static void add_from_host(const struct fw_cfg_file *source)
{
    size_t count = prof_max(pages_for(source->size), 1);
    bool fits = count + PAGES_LEFT_FOR_THE_KERNEL <= pages_free_count();
    void *bytes = fits ? pages_allocate(count) : NULL;

    if (bytes)
        fw_cfg_read(source, bytes, source->size);
    add(source->name + sizeof(HOST_PREFIX) - 1, bytes, source->size, true);
}

void files_init(void)
{
    const struct multiboot_module *module = NULL;
    struct fw_cfg_file source;

    for (uint32_t index = 0; fw_cfg_describe(index, &source); index++)
        if (prof_text_starts_with(prof_text_of(source.name), HOST_PREFIX))
            add_from_host(&source);
    while ((module = multiboot_find(TAG_MODULE, module)))
        add(module->name, physical_to_pointer(module->start), module->end - module->start, false);
}

const struct file *files(void)
{
    return first;
}

const struct file *file_named(struct prof_text name)
{
    const struct file *file = first;

    while (file && !prof_text_is(name, file->name))
        file = file->next;
    return file;
}
