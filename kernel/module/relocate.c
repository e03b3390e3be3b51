/* Every relocation stores (target + addend - origin) in a field, so one table describes them all.
 * No instruction is ever rewritten: the code that runs is the code that objdump shows. */
#include "kernel/module/relocate.h"

#include "profiler/base/port.h"

/* Entry 0 stands for the start of the thread-locals, which the local-dynamic model asks for. */
#define RESERVED_GOT_ENTRIES 1

enum target {
    TARGET_UNSUPPORTED,
    TARGET_NOTHING,
    TARGET_SYMBOL,
    TARGET_SYMBOL_SIZE,
    TARGET_GOT,
    TARGET_GOT_VALUE,
    TARGET_GOT_ENTRY,
    TARGET_FIRST_GOT_ENTRY
};

enum origin {
    FROM_ZERO,
    FROM_FIELD,
    FROM_GOT,
    FROM_THREAD_LOCALS,
    FROM_THREAD_BLOCK
};

enum range {
    SIGNED,
    UNSIGNED,
    EITHER_SIGN
};

struct formula {
    uint8_t target, origin, bytes, range;
};

static const struct formula formulas[] = {
    [R_X86_64_NONE] = {TARGET_NOTHING, FROM_ZERO, 0, SIGNED},
    [R_X86_64_64] = {TARGET_SYMBOL, FROM_ZERO, 8, SIGNED},
    [R_X86_64_32] = {TARGET_SYMBOL, FROM_ZERO, 4, UNSIGNED},
    [R_X86_64_32S] = {TARGET_SYMBOL, FROM_ZERO, 4, SIGNED},
    [R_X86_64_16] = {TARGET_SYMBOL, FROM_ZERO, 2, EITHER_SIGN},
    [R_X86_64_8] = {TARGET_SYMBOL, FROM_ZERO, 1, EITHER_SIGN},
    [R_X86_64_PC64] = {TARGET_SYMBOL, FROM_FIELD, 8, SIGNED},
    [R_X86_64_PC32] = {TARGET_SYMBOL, FROM_FIELD, 4, SIGNED},
    [R_X86_64_PC16] = {TARGET_SYMBOL, FROM_FIELD, 2, SIGNED},
    [R_X86_64_PC8] = {TARGET_SYMBOL, FROM_FIELD, 1, SIGNED},
    [R_X86_64_PLT32] = {TARGET_SYMBOL, FROM_FIELD, 4, SIGNED},
    [R_X86_64_PLTOFF64] = {TARGET_SYMBOL, FROM_GOT, 8, SIGNED},
    [R_X86_64_GOTOFF64] = {TARGET_SYMBOL, FROM_GOT, 8, SIGNED},
    [R_X86_64_SIZE32] = {TARGET_SYMBOL_SIZE, FROM_ZERO, 4, UNSIGNED},
    [R_X86_64_SIZE64] = {TARGET_SYMBOL_SIZE, FROM_ZERO, 8, SIGNED},
    [R_X86_64_GOTPC32] = {TARGET_GOT, FROM_FIELD, 4, SIGNED},
    [R_X86_64_GOTPC64] = {TARGET_GOT, FROM_FIELD, 8, SIGNED},
    [R_X86_64_GOT32] = {TARGET_GOT_VALUE, FROM_GOT, 4, SIGNED},
    [R_X86_64_GOT64] = {TARGET_GOT_VALUE, FROM_GOT, 8, SIGNED},
    [R_X86_64_GOTPLT64] = {TARGET_GOT_VALUE, FROM_GOT, 8, SIGNED},
    [R_X86_64_GOTPCREL] = {TARGET_GOT_VALUE, FROM_FIELD, 4, SIGNED},
    [R_X86_64_GOTPCRELX] = {TARGET_GOT_VALUE, FROM_FIELD, 4, SIGNED},
    [R_X86_64_REX_GOTPCRELX] = {TARGET_GOT_VALUE, FROM_FIELD, 4, SIGNED},
    [R_X86_64_GOTPCREL64] = {TARGET_GOT_VALUE, FROM_FIELD, 8, SIGNED},
    [R_X86_64_TPOFF32] = {TARGET_SYMBOL, FROM_THREAD_BLOCK, 4, SIGNED},
    [R_X86_64_TPOFF64] = {TARGET_SYMBOL, FROM_THREAD_BLOCK, 8, SIGNED},
    [R_X86_64_DTPOFF32] = {TARGET_SYMBOL, FROM_THREAD_LOCALS, 4, SIGNED},
    [R_X86_64_DTPOFF64] = {TARGET_SYMBOL, FROM_THREAD_LOCALS, 8, SIGNED},
    [R_X86_64_GOTTPOFF] = {TARGET_GOT_VALUE, FROM_FIELD, 4, SIGNED},
    [R_X86_64_TLSGD] = {TARGET_GOT_ENTRY, FROM_FIELD, 4, SIGNED},
    [R_X86_64_TLSLD] = {TARGET_FIRST_GOT_ENTRY, FROM_FIELD, 4, SIGNED},
    [R_X86_64_GOTPC32_TLSDESC] = {TARGET_GOT_ENTRY, FROM_FIELD, 4, SIGNED},
    [R_X86_64_TLSDESC_CALL] = {TARGET_NOTHING, FROM_ZERO, 0, SIGNED},
};

/* The section being patched. */
struct patch {
    const struct layout *layout;
    uint64_t base;
    uint64_t address;
    uint8_t *contents;
};

static struct formula formula_of(const Elf64_Rela *entry)
{
    uint32_t type = ELF64_R_TYPE(entry->r_info);
    return type < PROF_COUNT_OF(formulas) ? formulas[type] : (struct formula){0};
}

static bool needs_got_entry(struct formula formula)
{
    return formula.target == TARGET_GOT_VALUE || formula.target == TARGET_GOT_ENTRY;
}

static bool is_in_bounds(const struct object *object, const Elf64_Shdr *table,
                         const Elf64_Rela *entry)
{
    uint64_t size = object->sections[table->sh_info].sh_size;
    return ELF64_R_SYM(entry->r_info) < object->symbol_count && entry->r_offset <= size &&
           formula_of(entry).bytes <= size - entry->r_offset;
}

static size_t entry_count(const Elf64_Shdr *table)
{
    return table->sh_size / sizeof(Elf64_Rela);
}

static bool survey_table(struct layout *layout, const Elf64_Shdr *table)
{
    const struct object *object = layout->object;
    const Elf64_Rela *entries = object_relocations(object, table);
    for (const Elf64_Rela *entry = entries; entry < entries + entry_count(table); entry++) {
        struct formula formula = formula_of(entry);
        if (formula.target == TARGET_UNSUPPORTED)
            return OBJECT_FAIL(object,
                               "uses the unsupported relocation type %u in %s.\n"
                               "Compile it with plain gcc -c or clang -c.",
                               (uint32_t)ELF64_R_TYPE(entry->r_info),
                               object_section_name(object, table));
        if (!is_in_bounds(object, table, entry))
            return object_damaged(object, "a relocation lies outside its section or symbol table");
        struct layout_symbol *symbol = &layout->symbols[ELF64_R_SYM(entry->r_info)];
        symbol->is_used |= formula.target != TARGET_NOTHING;
        if (needs_got_entry(formula) && !symbol->has_got_entry) {
            symbol->has_got_entry = true;
            symbol->got_index = layout->got_count++;
        }
    }
    return true;
}

bool relocate_survey(struct layout *layout)
{
    const struct object *object = layout->object;
    layout->got_count = RESERVED_GOT_ENTRIES;
    for (uint32_t index = 0; index < object->section_count; index++)
        if (object_relocates_loaded(object, &object->sections[index]) &&
            !survey_table(layout, &object->sections[index]))
            return false;
    return true;
}

static uint64_t address_of(const struct layout_symbol *symbol, uint64_t base)
{
    return symbol->place == PLACE_IMAGE ? base + symbol->value : symbol->value;
}

static uint64_t target_of(const struct patch *patch, enum target target, uint32_t index)
{
    const struct layout_symbol *symbol = &patch->layout->symbols[index];
    uint64_t got = patch->base + patch->layout->parts[PART_GOT].start;
    uint64_t got_entry = got + symbol->got_index * sizeof(struct got_entry);
    switch (target) {
    case TARGET_SYMBOL:
        return address_of(symbol, patch->base);
    case TARGET_SYMBOL_SIZE:
        return patch->layout->object->symbols[index].st_size;
    case TARGET_GOT_VALUE:
        return got_entry + offsetof(struct got_entry, value);
    case TARGET_GOT_ENTRY:
        return got_entry;
    default:
        return got;
    }
}

static uint64_t origin_of(const struct patch *patch, enum origin origin, uint64_t field)
{
    switch (origin) {
    case FROM_FIELD:
        return patch->address + field;
    case FROM_GOT:
        return patch->base + patch->layout->parts[PART_GOT].start;
    case FROM_THREAD_LOCALS:
        return patch->base + patch->layout->parts[PART_THREAD_LOCALS].start;
    case FROM_THREAD_BLOCK:
        return patch->base + patch->layout->parts[PART_THREAD_BLOCK].start;
    default:
        return 0;
    }
}

static bool fits(uint64_t value, struct formula formula)
{
    if (formula.bytes == sizeof(uint64_t))
        return true;
    uint64_t limit = (uint64_t)1 << (formula.bytes * 8);
    return (formula.range != SIGNED && value < limit) ||
           (formula.range != UNSIGNED && value + limit / 2 < limit);
}

/* False if the value does not fit its field. */
static bool apply(const struct patch *patch, const Elf64_Rela *entry)
{
    struct formula formula = formula_of(entry);
    if (formula.target == TARGET_NOTHING)
        return true;
    uint64_t value = target_of(patch, formula.target, ELF64_R_SYM(entry->r_info)) +
                     (uint64_t)entry->r_addend - origin_of(patch, formula.origin, entry->r_offset);
    __builtin_memcpy(patch->contents + entry->r_offset, &value, formula.bytes);
    return fits(value, formula);
}

static bool apply_loaded(const struct patch *patch, const Elf64_Shdr *table)
{
    const struct object *object = patch->layout->object;
    const Elf64_Rela *entries = object_relocations(object, table);
    for (const Elf64_Rela *entry = entries; entry < entries + entry_count(table); entry++)
        if (!apply(patch, entry))
            return OBJECT_FAIL(
                object,
                "has a reference to %s that does not fit in %u bits.\n"
                "Use a wider one, or compile with -mcmodel=large.",
                object_symbol_name(object, &object->symbols[ELF64_R_SYM(entry->r_info)]),
                formula_of(entry).bytes * 8U);
    return true;
}

static bool is_thread_local(const struct object *object, const Elf64_Sym *symbol)
{
    const Elf64_Shdr *section = object_section_of(object, symbol);
    return ELF64_ST_TYPE(symbol->st_info) == STT_TLS || (section && (section->sh_flags & SHF_TLS));
}

static void fill_got(const struct layout *layout, uint64_t base, struct got_entry *got)
{
    uint64_t thread_block = base + layout->parts[PART_THREAD_BLOCK].start;
    uint64_t function = layout->host->descriptor_function;
    got[0] =
        (struct got_entry){function, base + layout->parts[PART_THREAD_LOCALS].start - thread_block};
    for (uint32_t index = 0; index < layout->object->symbol_count; index++) {
        const struct layout_symbol *symbol = &layout->symbols[index];
        if (!symbol->has_got_entry)
            continue;
        uint64_t value = address_of(symbol, base);
        if (is_thread_local(layout->object, &layout->object->symbols[index]))
            value -= thread_block;
        got[symbol->got_index] = (struct got_entry){function, value};
    }
}

bool relocate_image(const struct layout *layout, uint64_t base, uint8_t *image)
{
    const struct object *object = layout->object;
    for (uint32_t index = 0; index < object->section_count; index++) {
        const Elf64_Shdr *section = &object->sections[index];
        if (section->sh_type != SHT_NOBITS && object_loads(object, section))
            __builtin_memcpy(image + layout->section_offsets[index],
                             object_contents(object, section), section->sh_size);
    }
    fill_got(layout, base, (struct got_entry *)(image + layout->parts[PART_GOT].start));
    for (uint32_t index = 0; index < object->section_count; index++) {
        const Elf64_Shdr *table = &object->sections[index];
        if (!object_relocates_loaded(object, table))
            continue;
        uint32_t offset = layout->section_offsets[table->sh_info];
        if (!apply_loaded(&(struct patch){layout, base, base + offset, image + offset}, table))
            return false;
    }
    return true;
}

void relocate_jumps(const struct layout *layout, uint64_t base, uint8_t *file)
{
    const struct object *object = layout->object;
    for (uint32_t index = 0; index < object->section_count; index++) {
        const Elf64_Shdr *table = &object->sections[index];
        if (!object_relocates_loaded(object, table))
            continue;
        const Elf64_Shdr *code = &object->sections[table->sh_info];
        if (!(code->sh_flags & SHF_EXECINSTR) || code->sh_type == SHT_NOBITS)
            continue;
        struct patch patch = {layout, base, base + layout->section_offsets[table->sh_info], NULL};
        patch.contents = file + code->sh_offset;
        const Elf64_Rela *entries = object_relocations(object, table);
        for (const Elf64_Rela *entry = entries; entry < entries + entry_count(table); entry++)
            if (ELF64_R_TYPE(entry->r_info) == R_X86_64_PC32 ||
                ELF64_R_TYPE(entry->r_info) == R_X86_64_PLT32)
                apply(&patch, entry);
    }
}

static bool apply_unloaded(const struct patch *patch, const Elf64_Shdr *table)
{
    const struct object *object = patch->layout->object;
    const Elf64_Rela *entries = object_relocations(object, table);
    if (!entries)
        return false;
    for (const Elf64_Rela *entry = entries; entry < entries + entry_count(table); entry++)
        if (formula_of(entry).target == TARGET_UNSUPPORTED || needs_got_entry(formula_of(entry)) ||
            !is_in_bounds(object, table, entry) || !apply(patch, entry))
            return false;
    return true;
}

bool relocate_unloaded(const struct layout *layout, uint64_t base, uint32_t section,
                       uint64_t address, uint8_t *contents)
{
    const struct object *object = layout->object;
    struct patch patch = {layout, base, address, NULL};
    patch.contents = contents;
    for (uint32_t index = 0; index < object->section_count; index++) {
        const Elf64_Shdr *table = &object->sections[index];
        if (table->sh_type == SHT_RELA && table->sh_info == section &&
            !apply_unloaded(&patch, table))
            return false;
    }
    return true;
}
