/* Walks the tags, and works out which memory is free. */
#include "kernel/drivers/multiboot.h"

#include "kernel/memory/image.h"
#include "kernel/memory/pages.h"
#include "kernel/memory/paging.h"
#include "profiler/base/numbers.h"

#include <elf.h>

#define MEMORY_AVAILABLE 1
#define MAPPED_AT_BOOT ((uint64_t)4 << 30)

struct memory_map {
    struct multiboot_tag tag;
    uint32_t entry_size, version;
};

struct memory_entry {
    uint64_t start, length;
    uint32_t type;
};

struct elf_sections {
    struct multiboot_tag tag;
    uint32_t count, entry_size, names_index;
    Elf64_Shdr headers[] __attribute__((packed));
};

static const struct {
    uint32_t size, reserved;
    struct multiboot_tag first;
} * info;

const void *multiboot_info(void)
{
    return info;
}

static const struct multiboot_tag *next_tag(const struct multiboot_tag *tag)
{
    return tag + (tag->size + sizeof(*tag) - 1) / sizeof(*tag);
}

const void *multiboot_find(enum multiboot_tag_type type, const void *previous)
{
    const struct multiboot_tag *tag = previous ? next_tag(previous) : &info->first;

    for (; tag->type != TAG_END; tag = next_tag(tag))
        if (tag->type == (uint32_t)type)
            return tag;
    return NULL;
}

const void *multiboot_acpi_root(void)
{
    const struct multiboot_tag *tag = multiboot_find(TAG_ACPI_NEW, NULL);

    if (!tag)
        tag = multiboot_find(TAG_ACPI_OLD, NULL);
    return tag ? tag + 1 : NULL;
}

static void add_memory_between(uint64_t low, uint64_t high)
{
    const struct memory_map *map = multiboot_find(TAG_MEMORY_MAP, NULL);

    for (size_t offset = sizeof(*map); map && offset < map->tag.size; offset += map->entry_size) {
        const struct memory_entry *entry = (const void *)((const uint8_t *)map + offset);
        uint64_t start = prof_max(entry->start, low);
        uint64_t end = prof_min(entry->start + entry->length, high);
        if (entry->type == MEMORY_AVAILABLE && start < end) {
            paging_map_physical(start, end - start);
            pages_add(start, end);
        }
    }
}

static void reserve_what_grub_loaded(void)
{
    const struct elf_sections *sections = multiboot_find(TAG_ELF_SECTIONS, NULL);
    const struct multiboot_module *module = NULL;

    pages_reserve((uint64_t)kernel_start, (uint64_t)kernel_end);
    pages_reserve(pointer_to_physical(info), pointer_to_physical(info) + info->size);
    while ((module = multiboot_find(TAG_MODULE, module)))
        pages_reserve(module->start, module->end);
    for (uint32_t index = 0; sections && index < sections->count; index++) {
        uint64_t address = sections->headers[index].sh_addr;
        if (address)
            pages_reserve(address, address + sections->headers[index].sh_size);
    }
}

uint64_t multiboot_init(uint64_t physical)
{
    info = physical_to_pointer(physical);
    add_memory_between(0, MAPPED_AT_BOOT);
    reserve_what_grub_loaded();
    uint64_t real_mode_page = pages_take_real_mode_page();
    add_memory_between(MAPPED_AT_BOOT, MAX_MEMORY); /* this takes pages, for its tables */
    return real_mode_page;
}
