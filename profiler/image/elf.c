/* Bounds-checked access to an ELF image's sections. */
#include "profiler/image/elf.h"

#include "profiler/base/text.h"

struct __attribute__((packed, may_alias)) prof_elf_header {
    uint32_t magic;
    uint8_t word_size, byte_order, identity_rest[10];
    uint16_t type, machine;
    uint32_t version;
    uint64_t entry, segments_offset, sections_offset;
    uint32_t flags;
    uint16_t header_size, segment_size, segment_count, section_size, section_count, names_index;
};

#define PROF_ELF_MAGIC 0x464C457Fu
enum {
    PROF_ELF_64_BIT = 2,
    PROF_ELF_X86_64 = 62,
    PROF_ELF_OBJECT = 1,
    PROF_ELF_SHARED = 3
};

const char *prof_elf_open_any(struct prof_elf *elf, const void *file, size_t size)
{
    const struct prof_elf_header *header = file;
    if (!file || size < sizeof header->magic || header->magic != PROF_ELF_MAGIC)
        return "is not an ELF file";
    if (size < sizeof *header)
        return "is cut short";
    if (header->word_size != PROF_ELF_64_BIT || header->machine != PROF_ELF_X86_64)
        return "is not 64-bit ELF for x86-64";
    if (header->type < PROF_ELF_OBJECT || header->type > PROF_ELF_SHARED)
        return "is not a linked program";
    if (!header->section_count || header->section_size != sizeof(struct prof_elf_section))
        return "has no section headers";
    if (header->sections_offset > size ||
        (size - header->sections_offset) / header->section_size < header->section_count)
        return "is cut short";
    *elf = (struct prof_elf){
        .sections = (const void *)((const char *)file + header->sections_offset),
        .section_count = header->section_count,
        .names_index = header->names_index,
        .relocatable = header->type == PROF_ELF_OBJECT,
        .file = file,
        .file_size = size,
    };
    return NULL;
}

const char *prof_elf_open(struct prof_elf *elf, const void *file, size_t size)
{
    const char *problem = prof_elf_open_any(elf, file, size);
    return !problem && elf->relocatable ? "is not a linked program" : problem;
}

const struct prof_elf_section *prof_elf_section_at(const struct prof_elf *elf, uint32_t index)
{
    return index < elf->section_count ? &elf->sections[index] : NULL;
}

bool prof_elf_section_is(const struct prof_elf *elf, const struct prof_elf_section *section,
                         const char *name)
{
    struct prof_bytes names = prof_elf_contents(elf, prof_elf_section_at(elf, elf->names_index));
    const char *own = prof_elf_string(names, section->name);
    return own && prof_string_equal(own, name);
}

const struct prof_elf_section *prof_elf_find_section(const struct prof_elf *elf, const char *name,
                                                     const struct prof_elf_section *after)
{
    for (size_t i = after ? (size_t)(after - elf->sections) + 1 : 0; i < elf->section_count; i++)
        if (prof_elf_section_is(elf, &elf->sections[i], name))
            return &elf->sections[i];
    return NULL;
}

const struct prof_elf_section *prof_elf_symbol_section(const struct prof_elf *elf)
{
    const struct prof_elf_section *dynamic = NULL;
    for (uint32_t i = 0; i < elf->section_count; i++) {
        if (elf->sections[i].type == PROF_ELF_SYMTAB)
            return &elf->sections[i];
        if (elf->sections[i].type == PROF_ELF_DYNSYM)
            dynamic = &elf->sections[i];
    }
    return dynamic;
}

struct prof_bytes prof_elf_contents(const struct prof_elf *elf,
                                    const struct prof_elf_section *section)
{
    struct prof_bytes none = {(const uint8_t *)"", 0};
    if (!section || section->type == PROF_ELF_NOBITS || (section->flags & PROF_ELF_COMPRESSED) ||
        section->size > UINT32_MAX)
        return none;
    if (elf->file) {
        if (section->offset > elf->file_size || section->size > elf->file_size - section->offset)
            return none;
        return (struct prof_bytes){(const uint8_t *)elf->file + section->offset, section->size};
    }
    if (!section->address)
        return none;
    uint64_t offset = section->flags & PROF_ELF_ALLOC ? 0 : elf->unallocated_offset;
    return (struct prof_bytes){(const uint8_t *)(section->address + offset), section->size};
}

const char *prof_elf_string(struct prof_bytes strings, uint64_t offset)
{
    /* A sound table ends in a zero, which ends every string in it. */
    if (offset >= strings.size || strings.start[strings.size - 1])
        return NULL;
    return (const char *)strings.start + offset;
}

bool prof_elf_is_code(const struct prof_elf_section *section)
{
    uint64_t wanted = PROF_ELF_ALLOC | PROF_ELF_EXECUTABLE;
    return section && (section->flags & wanted) == wanted && section->size &&
           section->size <= INT32_MAX && section->address + section->size > section->address;
}
