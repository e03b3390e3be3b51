/* The view is a copy of the file, followed by the relocated sections and new section headers. */

#include "kernel/module/relocate.h"
#include "profiler/base/text.h"

static size_t rounded(size_t size)
{
    return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

static bool is_named(const struct object *object, const Elf64_Shdr *section, const char *name)
{
    return prof_string_equal(object_section_name(object, section), name);
}

/* A compressed section stays as it is, and the table builder says what that costs. */
static bool needs_relocating(const struct object *object, const Elf64_Shdr *section)
{
    return (is_named(object, section, ".eh_frame") || is_named(object, section, ".debug_frame") ||
            is_named(object, section, ".debug_line")) &&
           !(section->sh_flags & SHF_COMPRESSED) && !object_loads(object, section);
}

/* Sound sections do not overlap, so together they are no larger than the file. */
static size_t relocated_size(const struct object *object)
{
    size_t size = 0;
    for (uint32_t index = 0; index < object->section_count && size < object->size; index++)
        if (needs_relocating(object, &object->sections[index]) &&
            object_contents(object, &object->sections[index]))
            size += object->sections[index].sh_size;
    return rounded(size);
}

size_t linked_view_size(const struct object *object)
{
    return rounded(object->size) + relocated_size(object) +
           object->section_count * sizeof(Elf64_Shdr);
}

void linked_view_make(const struct layout *layout, uint64_t base, void *memory)
{
    const struct object *object = layout->object;
    uint8_t *file = __builtin_memcpy(memory, object->bytes, object->size);
    size_t used = rounded(object->size);
    size_t file_size = used + relocated_size(object);
    Elf64_Shdr *sections = (Elf64_Shdr *)(file + file_size);
    relocate_jumps(layout, base, file);
    ((Elf64_Ehdr *)file)->e_shoff = file_size;

    for (uint32_t index = 0; index < object->section_count; index++) {
        Elf64_Shdr *section = &sections[index];
        *section = object->sections[index];
        section->sh_addr =
            object_loads(object, section) ? base + layout->section_offsets[index] : 0;
        if (!needs_relocating(object, section))
            continue;
        /* .eh_frame counts from its own address, which may be any that is near the code. */
        bool is_unwind = is_named(object, section, ".eh_frame");
        section->sh_addr = is_unwind ? base + layout->size : 0;
        section->sh_flags &= ~(uint64_t)SHF_EXECINSTR;
        const void *contents = object_contents(object, section);
        section->sh_offset = UINT64_MAX; /* outside the file, so the profiler reports damage */
        if (contents && section->sh_size <= file_size - used &&
            relocate_unloaded(layout, base, index, section->sh_addr,
                              __builtin_memcpy(file + used, contents, section->sh_size))) {
            section->sh_offset = used;
            used += section->sh_size;
        }
    }
}
