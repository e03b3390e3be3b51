/* Call frame information: the records of .eh_frame, and the programs in them.
 * An FDE describes one range of code, and a CIE holds what several FDEs share. */
#ifndef PROF_IMAGE_BUILD_CFI_H
#define PROF_IMAGE_BUILD_CFI_H

#include "profiler/image/build_reader.h"
#include "profiler/image/builder.h"

struct prof_fde {
    uint64_t address, size; /* the size is 0 if the linker discarded the code */
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t return_column;
    bool is_signal_frame;
    struct prof_reader common_program, program;
};

/* Steps to the next FDE of `section`, and gives its offset. False at the end, or on damage. */
bool prof_next_fde(struct prof_bytes section, struct prof_reader *reader, uint32_t *offset);

/* False if it is damaged. */
bool prof_read_fde(const struct prof_elf *elf, const struct prof_elf_section *section,
                   uint32_t offset, struct prof_fde *fde);

/* Runs the FDE's program, and puts its rows. False if it is damaged. */
bool prof_put_fde_rows(struct prof_builder *builder, const struct prof_fde *fde);

#endif
