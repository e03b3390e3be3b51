/* An object is linked just far enough: its code sections follow one another from the module's
 * address, each at its own alignment, and what refers to code is relocated: jumps, unwind data and
 * debug data. The result must agree with kernel/module/linked_view.c. */
#include "profiler/host/symbols/linked.h"

#include <elf.h>

#include "profiler/host/symbols/debug_sections.h"
#include "profiler/image/build/builder.h"

/* The other sections only need an address that is not code's, and is near it. */
static void place_sections(const struct prof_elf *elf, uint64_t base)
{
    struct prof_elf_section *sections = (struct prof_elf_section *)elf->sections;
    uint64_t code_flags = SHF_ALLOC | SHF_EXECINSTR, size = 0;
    for (uint32_t i = 0; i < elf->section_count; i++) {
        if ((sections[i].flags & code_flags) != code_flags)
            continue;
        uint64_t alignment = MAX(sections[i].alignment, 1);
        size = (size + alignment - 1) / alignment * alignment;
        sections[i].address = base + size;
        size += sections[i].size;
    }
    for (uint32_t i = 0; i < elf->section_count; i++)
        if ((sections[i].flags & code_flags) != code_flags)
            sections[i].address = sections[i].flags & SHF_ALLOC ? base + size + 1 : 0;
}

static bool apply_relocation(const struct prof_elf *elf, const struct prof_symbol_table *symbols,
                             const struct prof_elf_section *target, const Elf64_Rela *entry)
{
    uint32_t type = ELF64_R_TYPE(entry->r_info), index = ELF64_R_SYM(entry->r_info);
    bool is_relative = type == R_X86_64_PC32 || type == R_X86_64_PLT32 || type == R_X86_64_PC64;
    bool is_absolute = type == R_X86_64_32 || type == R_X86_64_32S || type == R_X86_64_64;
    size_t width = type == R_X86_64_64 || type == R_X86_64_PC64 ? 8 : 4;
    struct prof_bytes contents = prof_elf_contents(elf, target);
    if (!(is_relative || is_absolute) || index >= symbols->count || contents.size < width ||
        entry->r_offset > contents.size - width)
        return type == R_X86_64_NONE || type == R_X86_64_DTPOFF32 || type == R_X86_64_DTPOFF64;
    const struct prof_elf_symbol *symbol = &symbols->symbols[index];
    const struct prof_elf_section *section = prof_elf_section_at(elf, symbol->section);
    uint64_t value = (section ? section->address : 0) + symbol->value + (uint64_t)entry->r_addend -
                     (is_relative ? target->address + entry->r_offset : 0);
    memcpy((uint8_t *)contents.start + entry->r_offset, &value, width);
    return true;
}

static bool may_be_jump(const Elf64_Rela *entry)
{
    uint32_t type = ELF64_R_TYPE(entry->r_info);
    return type == R_X86_64_PC32 || type == R_X86_64_PLT32;
}

/* A section that cannot be relocated is put outside the file, so the builder reports damage. */
static void relocate_sections(const struct prof_elf *elf)
{
    struct prof_elf_section *sections = (struct prof_elf_section *)elf->sections;
    struct prof_symbol_table symbols = prof_symbol_table_of(elf);
    for (uint32_t i = 0; i < elf->section_count; i++) {
        if (sections[i].type != SHT_RELA || sections[i].info >= elf->section_count)
            continue;
        struct prof_elf_section *target = &sections[sections[i].info];
        bool is_code = prof_elf_is_code(target);
        if (!(is_code || debug_section_name(elf, target) ||
              prof_elf_section_is(elf, target, ".eh_frame")) ||
            (target->flags & SHF_COMPRESSED))
            continue;
        struct prof_bytes entries = prof_elf_contents(elf, &sections[i]);
        Elf64_Rela entry;
        bool is_sound = entries.size == sections[i].size && entries.size % sizeof entry == 0;
        for (size_t at = 0; is_sound && at < entries.size; at += sizeof entry) {
            memcpy(&entry, entries.start + at, sizeof entry);
            is_sound = (is_code && !may_be_jump(&entry)) ||
                       apply_relocation(elf, &symbols, target, &entry);
        }
        if (!is_sound)
            target->offset = UINT64_MAX;
    }
}

const char *linked_file_make(struct linked_file *linked, const GString *file, const GString *debug,
                             uint64_t module_address)
{
    linked->bytes = g_string_new_len(file->str, (gssize)file->len);
    const char *problem = prof_elf_open_any(&linked->elf, linked->bytes->str, linked->bytes->len);
    if (problem)
        return problem;
    debug_sections_gather(linked, debug);
    if (linked->elf.relocatable) {
        place_sections(&linked->elf, module_address);
        relocate_sections(&linked->elf);
    }
    return NULL;
}
