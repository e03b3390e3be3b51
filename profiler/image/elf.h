/* The parts of ELF64 that tables are made from. The structures may lie at any alignment. */
#ifndef PROF_IMAGE_ELF_H
#define PROF_IMAGE_ELF_H

#include "profiler/include/tickprof.h"

struct __attribute__((packed, may_alias)) prof_elf_section {
    uint32_t name, type;
    uint64_t flags, address, offset, size;
    uint32_t link, info;
    uint64_t alignment, entry_size;
};

struct __attribute__((packed, may_alias)) prof_elf_symbol {
    uint32_t name;
    uint8_t info, other;
    uint16_t section;
    uint64_t value, size;
};

enum {
    PROF_ELF_SYMTAB = 2,
    PROF_ELF_NOBITS = 8,
    PROF_ELF_DYNSYM = 11
};
enum {
    PROF_ELF_ALLOC = 2,
    PROF_ELF_EXECUTABLE = 4,
    PROF_ELF_COMPRESSED = 0x800
};

/* An image whose section addresses and contents are final: linked, or relocated by a loader. */
struct prof_elf {
    const struct prof_elf_section *sections;
    uint32_t section_count;
    uint32_t names_index; /* e_shstrndx */
    bool relocatable;     /* symbols' values count from the start of their section */

    /* With `file`, a section's bytes are at file + sh_offset, and are checked against its size.
     * Without, they are at sh_addr (0 means absent), plus `unallocated_offset` for a section that
     * lacks SHF_ALLOC. Relocations in .debug_line against .debug_* must give plain offsets. */
    const void *file;
    size_t file_size;
    uint64_t unallocated_offset;
};

struct prof_bytes {
    const uint8_t *start;
    size_t size;
};

/* Describes a linked program. Returns NULL, or what is wrong, as in "is not an ELF file". */
const char *prof_elf_open(struct prof_elf *elf, const void *file, size_t size);
/* The same, or an object that a loader has placed. */
const char *prof_elf_open_any(struct prof_elf *elf, const void *file, size_t size);

/* NULL if there is no such section. */
const struct prof_elf_section *prof_elf_section_at(const struct prof_elf *elf, uint32_t index);

bool prof_elf_section_is(const struct prof_elf *elf, const struct prof_elf_section *section,
                         const char *name);

/* The first section of that name after `after`, which may be NULL. */
const struct prof_elf_section *prof_elf_find_section(const struct prof_elf *elf, const char *name,
                                                     const struct prof_elf_section *after);

/* .symtab, or else .dynsym, or else NULL. */
const struct prof_elf_section *prof_elf_symbol_section(const struct prof_elf *elf);

/* Empty if `section` is NULL, or its bytes are absent, compressed or outside the file. */
struct prof_bytes prof_elf_contents(const struct prof_elf *elf,
                                    const struct prof_elf_section *section);

/* NULL unless a whole string starts at `offset`. */
const char *prof_elf_string(struct prof_bytes strings, uint64_t offset);

bool prof_elf_is_code(const struct prof_elf_section *section);

#endif
