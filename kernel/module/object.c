/* Checks a module's file, and says what it is instead when it is not a usable object. */
#include "kernel/module/object.h"

#include "profiler/base/port.h"

#define TABLE_ALIGNMENT 8
#define ARCHIVE_MAGIC "!<arch>\n"
#define THIN_ARCHIVE_MAGIC "!<thin>\n"
#define BITCODE_MAGIC "BC\xC0\xDE"
#define NEEDS_NO_LTO "holds link-time optimisation data, not code. Compile it without -flto."

static bool is_archive(struct prof_text file)
{
    return prof_text_starts_with(file, ARCHIVE_MAGIC) ||
           prof_text_starts_with(file, THIN_ARCHIVE_MAGIC);
}

bool object_is_binary(const void *bytes, size_t size)
{
    struct prof_text file = {bytes, bytes ? size : 0};
    return prof_text_starts_with(file, ELFMAG) || prof_text_starts_with(file, BITCODE_MAGIC) ||
           is_archive(file);
}

bool object_damaged(const struct object *object, const char *what)
{
    return OBJECT_FAIL(object, "is damaged: %s.\nBuild it again.", what);
}

static bool cut_short(const struct object *object)
{
    return OBJECT_FAIL(object, "is cut short at %zu bytes. Copy or build it again.", object->size);
}

static bool in_file(const struct object *object, uint64_t offset, uint64_t size)
{
    return offset <= object->size && size <= object->size - offset;
}

const char *object_section_name(const struct object *object, const Elf64_Shdr *section)
{
    return object->section_names.bytes + section->sh_name;
}

const char *object_symbol_name(const struct object *object, const Elf64_Sym *symbol)
{
    const Elf64_Shdr *section = object_section_of(object, symbol);
    if (section && ELF64_ST_TYPE(symbol->st_info) == STT_SECTION)
        return object_section_name(object, section);
    return object->symbol_names.bytes + symbol->st_name;
}

const void *object_contents(const struct object *object, const Elf64_Shdr *section)
{
    if (section->sh_type == SHT_NOBITS || !in_file(object, section->sh_offset, section->sh_size))
        return NULL;
    return object->bytes + section->sh_offset;
}

static const void *table_of(const struct object *object, const Elf64_Shdr *section,
                            size_t entry_size)
{
    if (section->sh_entsize != entry_size || section->sh_size % entry_size ||
        section->sh_offset % TABLE_ALIGNMENT)
        return NULL;
    return object_contents(object, section);
}

const Elf64_Rela *object_relocations(const struct object *object, const Elf64_Shdr *section)
{
    return section->sh_type == SHT_RELA ? table_of(object, section, sizeof(Elf64_Rela)) : NULL;
}

bool object_loads(const struct object *object, const Elf64_Shdr *section)
{
    return (section->sh_flags & SHF_ALLOC) &&
           !prof_string_equal(object_section_name(object, section), ".eh_frame");
}

bool object_relocates_loaded(const struct object *object, const Elf64_Shdr *section)
{
    return section->sh_type == SHT_RELA && section->sh_info < object->section_count &&
           object_loads(object, &object->sections[section->sh_info]);
}

const Elf64_Shdr *object_section_of(const struct object *object, const Elf64_Sym *symbol)
{
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= object->section_count)
        return NULL;
    return &object->sections[symbol->st_shndx];
}

bool object_is_function(const struct object *object, const Elf64_Sym *symbol)
{
    const Elf64_Shdr *section = object_section_of(object, symbol);
    uint32_t type = ELF64_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_NOTYPE) && section &&
           (section->sh_flags & SHF_EXECINSTR) && object_loads(object, section) &&
           symbol->st_value < section->sh_size && *object_symbol_name(object, symbol);
}

static bool check_kind(const struct object *object)
{
    struct prof_text file = {(const char *)object->bytes, object->size};
    if (object->size == 0)
        return OBJECT_FAIL(object, "is empty, not an ELF object. Make one with: gcc -c FILE.c");
    if (is_archive(file))
        return OBJECT_FAIL(object, "is an archive, not an object. Join it to your main with:\n"
                                   "  ld -r main.o LIBRARY.a -o module.o");
    if (prof_text_starts_with(file, BITCODE_MAGIC))
        return OBJECT_FAIL(object, NEEDS_NO_LTO);
    if (!prof_text_starts_with(file, ELFMAG))
        return OBJECT_FAIL(object, "is not an ELF object. Make one with: gcc -c FILE.c\n"
                                   "If it is a script, use Source.");
    return object->size >= sizeof(Elf64_Ehdr) || cut_short(object);
}

static const char *machine_name(const Elf64_Ehdr *header)
{
    if (header->e_ident[EI_DATA] != ELFDATA2LSB)
        return "a big-endian one";
    switch (header->e_machine) {
    case EM_386:
    case EM_X86_64:
        return "32-bit x86";
    case EM_ARM:
    case EM_AARCH64:
        return "ARM";
    case EM_RISCV:
        return "RISC-V";
    default:
        return "an unknown one";
    }
}

static bool check_header(const struct object *object, const Elf64_Ehdr *header)
{
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        header->e_machine != EM_X86_64)
        return OBJECT_FAIL(object, "is for another machine (%s). Compile it for x86-64.",
                           machine_name(header));
    if (header->e_type == ET_EXEC || header->e_type == ET_DYN)
        return OBJECT_FAIL(object, "is a linked program or shared library, not an object.\n"
                                   "Compile it with gcc -c, and join several objects with ld -r.");
    if (header->e_type != ET_REL)
        return OBJECT_FAIL(object, "is not a relocatable object. Make one with: gcc -c FILE.c");
    if (header->e_shoff && (header->e_shnum == 0 || header->e_shnum >= SHN_LORESERVE))
        return OBJECT_FAIL(object, "has over %d sections. Compile it without -ffunction-sections.",
                           SHN_LORESERVE - 1);
    if (header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shoff % TABLE_ALIGNMENT)
        return object_damaged(object, "its section table is malformed");
    return in_file(object, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)) ||
           cut_short(object);
}

static bool open_strings(const struct object *object, uint32_t index,
                         struct object_strings *strings)
{
    if (index < object->section_count) {
        strings->bytes = object_contents(object, &object->sections[index]);
        strings->size = object->sections[index].sh_size;
        if (strings->bytes && strings->size && strings->bytes[strings->size - 1] == '\0')
            return true;
    }
    return object_damaged(object, "a table of names is malformed");
}

/* Relocations of every format link the symbols to a section. A linker that did not know the format
 * may have kept only the name. */
static bool has_unknown_relocations(const struct object *object, const Elf64_Shdr *section)
{
    if (section->sh_type == SHT_RELA || section->sh_type == SHT_GROUP)
        return false;
    struct prof_text name = prof_text_of(object_section_name(object, section));
    if (prof_text_starts_with(name, ".crel.") || prof_text_starts_with(name, ".rela."))
        return true;
    return section->sh_link < object->section_count && section->sh_info < object->section_count &&
           object->sections[section->sh_link].sh_type == SHT_SYMTAB &&
           (object->sections[section->sh_info].sh_flags & SHF_ALLOC);
}

static bool check_section(const struct object *object, const Elf64_Shdr *section)
{
    if (has_unknown_relocations(object, section))
        return OBJECT_FAIL(object,
                           "has relocations in an unsupported format (0x%x).\n"
                           "Only RELA is read. For CREL, compile it without -Wa,--crel.",
                           section->sh_type);
    if (object_relocates_loaded(object, section) && !object_relocations(object, section))
        return object_damaged(object, "a table of relocations is malformed");
    if (section->sh_type == SHT_RELA && section->sh_info >= object->section_count)
        return object_damaged(object, "a table of relocations belongs to no section");
    if (!object_loads(object, section))
        return true;
    if (section->sh_type != SHT_NOBITS && !object_contents(object, section))
        return cut_short(object);
    if (section->sh_type != SHT_NOBITS && section->sh_size &&
        section->sh_offset < sizeof(Elf64_Ehdr))
        return object_damaged(object, "a section overlaps the file's header");
    struct prof_text name = prof_text_of(object_section_name(object, section));
    if (prof_text_starts_with(name, ".ctors") || prof_text_starts_with(name, ".dtors"))
        return OBJECT_FAIL(object, "has an unsupported %s section. Use .init_array or .fini_array.",
                           name.bytes);
    return true;
}

static bool open_sections(struct object *object, const Elf64_Ehdr *header)
{
    object->sections = (const Elf64_Shdr *)(object->bytes + header->e_shoff);
    object->section_count = header->e_shnum;
    if (!open_strings(object, header->e_shstrndx, &object->section_names))
        return false;
    for (uint32_t index = 0; index < object->section_count; index++)
        if (object->sections[index].sh_name >= object->section_names.size)
            return object_damaged(object, "a section's name lies outside its table");
    for (uint32_t index = 0; index < object->section_count; index++)
        if (!check_section(object, &object->sections[index]))
            return false;
    return true;
}

static bool check_symbol(const struct object *object, const Elf64_Sym *symbol)
{
    uint32_t section = symbol->st_shndx;
    if (symbol->st_name >= object->symbol_names.size)
        return object_damaged(object, "a symbol's name lies outside its table");
    if (section >= object->section_count && section != SHN_ABS && section != SHN_COMMON &&
        section != OBJECT_LARGE_COMMON)
        return object_damaged(object, "a symbol belongs to no section");
    const char *name = object_symbol_name(object, symbol);
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return OBJECT_FAIL(object,
                           "uses an indirect function (IFUNC), which is unsupported: %s\n"
                           "Drop ifunc and target_clones, and do not link libc.a or libm.a.",
                           name);
    if (prof_string_equal(name, "__gnu_lto_slim"))
        return OBJECT_FAIL(object, NEEDS_NO_LTO);
    return true;
}

static bool open_symbols(struct object *object)
{
    const Elf64_Shdr *table = NULL;
    for (uint32_t index = 0; index < object->section_count && !table; index++)
        if (object->sections[index].sh_type == SHT_SYMTAB)
            table = &object->sections[index];
    if (!table)
        return OBJECT_FAIL(object, "has no symbols, and so no main. Do not strip it.");
    object->symbols = table_of(object, table, sizeof(Elf64_Sym));
    object->symbol_count = (uint32_t)(table->sh_size / sizeof(Elf64_Sym));
    if (!object->symbols)
        return object_damaged(object, "its symbol table is malformed");
    if (!open_strings(object, table->sh_link, &object->symbol_names))
        return false;
    for (uint32_t index = 0; index < object->symbol_count; index++)
        if (!check_symbol(object, &object->symbols[index]))
            return false;
    return true;
}

uint32_t object_find_global(const struct object *object, const char *name)
{
    for (uint32_t index = 1; index < object->symbol_count; index++) {
        const Elf64_Sym *symbol = &object->symbols[index];
        const Elf64_Shdr *section = object_section_of(object, symbol);
        if (ELF64_ST_BIND(symbol->st_info) != STB_LOCAL && section &&
            prof_string_equal(object_symbol_name(object, symbol), name) &&
            object_loads(object, section) && symbol->st_value < section->sh_size)
            return index;
    }
    return STN_UNDEF;
}

static bool find_main(struct object *object)
{
    object->main_symbol = object_find_global(object, "main");
    if (object->main_symbol && object_is_function(object, &object->symbols[object->main_symbol]))
        return true;
    return OBJECT_FAIL(object, "has no main. Define a global int main(int argc, char **argv).");
}

bool object_open(struct object *object, const char *name, const void *bytes, size_t size)
{
    const Elf64_Ehdr *header = bytes;
    *object = (struct object){.name = name, .bytes = bytes, .size = size};
    return bytes && check_kind(object) && check_header(object, header) &&
           open_sections(object, header) && open_symbols(object) && find_main(object);
}
