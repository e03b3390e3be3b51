/* A module's file, checked: an x86-64 ELF relocatable object.
 *
 * This file, layout.h and relocate.h make up the linker. They know no kernel and work on bytes
 * alone, so the host tests and fuzzes them. A function that fails has printed why. */
#ifndef KERNEL_MODULE_OBJECT_H
#define KERNEL_MODULE_OBJECT_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OBJECT_LARGE_COMMON 0xFF02 /* SHN_X86_64_LCOMMON, which <elf.h> lacks */

struct object_strings {
    const char *bytes; /* the last byte is zero */
    size_t size;
};

struct object {
    const char *name; /* NULL if errors are not to be printed */
    const uint8_t *bytes;
    size_t size;
    const Elf64_Shdr *sections;
    const Elf64_Sym *symbols;
    uint32_t section_count, symbol_count;
    uint32_t main_symbol;
    struct object_strings section_names, symbol_names;
};

/* `bytes` is aligned to 8 and outlives the object. After success, every name and every symbol's
 * section is valid, and so are the contents of each loaded section and of its relocations. */
bool object_open(struct object *object, const char *name, const void *bytes, size_t size);

/* True if the file starts as an ELF file or an archive does, and so is no script. */
bool object_is_binary(const void *bytes, size_t size);

/* Prints "ERROR: NAME " and the message. Returns false. */
#define OBJECT_FAIL(object, format, ...)                                                           \
    ((object)->name ? prof_fail(PROF_ERROR_FORMAT, "%s " format, (object)->name, ##__VA_ARGS__)    \
                    : 0,                                                                           \
     false)

bool object_damaged(const struct object *object, const char *what);

const char *object_section_name(const struct object *object, const Elf64_Shdr *section);
const char *object_symbol_name(const struct object *object, const Elf64_Sym *symbol);

/* NULL if the contents lie outside the file. */
const void *object_contents(const struct object *object, const Elf64_Shdr *section);

/* The entries of a SHT_RELA section, or NULL if it is damaged. */
const Elf64_Rela *object_relocations(const struct object *object, const Elf64_Shdr *section);

/* True for a section that a run needs in memory. Only the profiler reads .eh_frame. */
bool object_loads(const struct object *object, const Elf64_Shdr *section);

/* True for a section that holds the relocations of a loaded one. */
bool object_relocates_loaded(const struct object *object, const Elf64_Shdr *section);

/* The section that defines the symbol, or NULL if it is undefined, absolute or common. */
const Elf64_Shdr *object_section_of(const struct object *object, const Elf64_Sym *symbol);

/* True for a named symbol in loaded code. */
bool object_is_function(const struct object *object, const Elf64_Sym *symbol);

/* The index of the global symbol of this name that a loaded section defines, or STN_UNDEF. */
uint32_t object_find_global(const struct object *object, const char *name);

#endif
