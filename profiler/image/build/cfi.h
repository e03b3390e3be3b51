/* Call frame information: the records of .eh_frame and .debug_frame, and the programs in them.
 * An FDE describes one range of code, and a CIE holds what several FDEs share. */
#ifndef PROF_IMAGE_BUILD_CFI_H
#define PROF_IMAGE_BUILD_CFI_H

#include "profiler/image/build/builder.h"
#include "profiler/image/build/reader.h"

struct prof_fde {
    uint64_t address, size; /* the size is 0 if the linker discarded the code */
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t return_column;
    uint8_t encoding; /* of its pointers */
    bool is_signal_frame, has_augmentation;
    struct prof_reader common_program, program;
};

/* A section of either format. */
struct prof_cfi_section {
    struct prof_bytes bytes;
    uint64_t address;
    bool is_debug_frame;
};

/* Steps to the next FDE of `section`, and gives its offset. False at the end, or on damage. */
bool prof_next_fde(const struct prof_cfi_section *section, struct prof_reader *reader,
                   uint32_t *offset);

/* False if it is damaged. */
bool prof_read_fde(const struct prof_cfi_section *section, uint32_t offset, struct prof_fde *fde);

/* Runs the FDE's program, and puts its rows. False if it is damaged. */
bool prof_put_fde_rows(struct prof_builder *builder, const struct prof_fde *fde);

/* ---- One row of it, as far as it is needed to find the caller ---- */

/* Beyond the slots of rule.h. */
enum {
    PROF_SLOT_UNDEFINED = PROF_SLOT_ENTRY + 1,
    PROF_SLOT_IS_CFA
};

enum {
    PROF_PLT_ENTRY_SIZE = 16,
    PROF_KIND_PLT = 0xFF
};

struct prof_cfi_state {
    int64_t cfa_offset;
    uint8_t kind;     /* of the rule, or PROF_KIND_PLT */
    uint8_t plt_push; /* where in a PLT entry its push has been done */
    int8_t rbp, rsp, r10, r11, return_address, other; /* slots */
    bool rbp_in_red_zone;                             /* it was stored below rsp, and not pushed */
};

/* Of DWARF's expressions, only those of the PLT and of gcc's realigned frames are understood. */
void prof_cfi_set_cfa_expression(struct prof_cfi_state *state, struct prof_reader expression);
int8_t prof_cfi_slot_of_expression(struct prof_reader expression);

/* Unsupported unless the row describes a call's frame, an interrupt's, or the outermost. */
struct prof_rule prof_cfi_rule(const struct prof_cfi_state *state, bool is_signal_frame);

#endif
