#include "profiler/host/recorder/code.h"

#include <elf.h>

#include "profiler/host/plugin/tape.h"
#include "profiler/host/symbols/linked.h"
#include "profiler/image/build/builder.h"

struct marking {
    const struct prof_elf *elf;
    uint64_t address; /* of offset 0 */
    uint32_t size;
    uint8_t *marks;
};

/* Only where the mark is `least` already, so that a symbol cannot vouch for bytes that it lacks. */
static void mark(const struct marking *marking, uint64_t address, uint64_t size,
                 enum code_mark least, enum code_mark new_mark)
{
    uint64_t first = address - marking->address;
    for (uint64_t offset = first; offset < marking->size && offset - first < size; offset++)
        if (marking->marks[offset] >= least)
            marking->marks[offset] = (uint8_t)new_mark;
}

static void copy_sections(const struct marking *marking, uint8_t *code)
{
    for (uint32_t i = 0; i < marking->elf->section_count; i++) {
        const struct prof_elf_section *section = &marking->elf->sections[i];
        struct prof_bytes bytes = prof_elf_contents(marking->elf, section);
        uint64_t offset = section->address - marking->address;
        if (!prof_elf_is_code(section) || !bytes.size || offset >= marking->size)
            continue;
        memcpy(code + offset, bytes.start, MIN(bytes.size, marking->size - offset));
        mark(marking, section->address, bytes.size, MARK_ANY, MARK_SECTION);
    }
}

/* In an object, symbols and relocations count from the start of their section. */
static uint64_t base_of(const struct prof_elf *elf, uint32_t section_index)
{
    const struct prof_elf_section *section = prof_elf_section_at(elf, section_index);
    return elf->relocatable && section ? section->address : 0;
}

static void mark_functions(const struct marking *marking)
{
    struct prof_symbol_table table = prof_symbol_table_of(marking->elf);
    for (const struct prof_elf_symbol *at = table.symbols; at < table.symbols + table.count; at++)
        if (ELF64_ST_TYPE(at->info) == STT_FUNC)
            mark(marking, base_of(marking->elf, at->section) + at->value, at->size, MARK_SECTION,
                 MARK_FUNCTION);
}

static uint64_t field_size(uint32_t type)
{
    static const uint32_t wide[] = {R_X86_64_64,       R_X86_64_RELATIVE, R_X86_64_PC64,
                                    R_X86_64_GOT64,    R_X86_64_GOTOFF64, R_X86_64_GOTPC64,
                                    R_X86_64_PLTOFF64, R_X86_64_TPOFF64,  R_X86_64_GOTPCREL64,
                                    R_X86_64_DTPOFF64};
    for (size_t i = 0; i < G_N_ELEMENTS(wide); i++)
        if (type == wide[i])
            return sizeof(uint64_t);
    return sizeof(uint32_t);
}

static void unmark_relocations(const struct marking *marking,
                               const struct prof_elf_section *section)
{
    const struct prof_elf_section *target = prof_elf_section_at(marking->elf, section->info);
    if (section->info && !prof_elf_is_code(target))
        return;
    struct prof_bytes entries = prof_elf_contents(marking->elf, section);
    Elf64_Rela entry;
    for (size_t at = 0; at + sizeof entry <= entries.size; at += sizeof entry) {
        memcpy(&entry, entries.start + at, sizeof entry);
        mark(marking, base_of(marking->elf, section->info) + entry.r_offset,
             field_size(ELF64_R_TYPE(entry.r_info)), MARK_ANY, MARK_ANY);
    }
}

void code_copy(const struct image_file *file, bool is_moved, uint8_t *code, uint8_t *marks)
{
    struct linked_file linked;
    linked_file_make(&linked, file->content, NULL, ANY_MODULE_ADDRESS);
    if (!holds_code(&linked.elf))
        fail(STATUS_FAILURE,
             "%s holds no code to compare with what runs.\n"
             "Give the file that was linked. eu-unstrip joins a debug file to a stripped one",
             file->path);
    struct prof_tables_summary summary = prof_tables_summarize(file->tables);
    struct marking marking = {&linked.elf, summary.code_address, summary.code_size, marks};
    copy_sections(&marking, code);
    mark_functions(&marking);
    for (uint32_t i = 0; (is_moved || file->is_object) && i < linked.elf.section_count; i++)
        if (linked.elf.sections[i].type == SHT_RELA)
            unmark_relocations(&marking, &linked.elf.sections[i]);
    g_string_free(linked.bytes, true);
}
