/* Brings debug sections that are compressed, or in a separate file, into a linked file. */
#ifndef HOST_DEBUG_SECTIONS_H
#define HOST_DEBUG_SECTIONS_H

#include "profiler/host/symbols/linked.h"

/* NULL unless it starts with ".debug_". */
const char *debug_section_name(const struct prof_elf *elf, const struct prof_elf_section *section);

/* `debug` is an ELF file, or NULL. A section that libelf cannot expand stays compressed if its
 * method is unknown, and is otherwise put outside the file, which reads as damage. */
void debug_sections_gather(struct linked_file *linked, const GString *debug);

#endif
