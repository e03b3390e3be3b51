/* One row of call frame information, as far as it bears on finding the caller. */
#ifndef PROF_IMAGE_BUILD_CFI_STATE_H
#define PROF_IMAGE_BUILD_CFI_STATE_H

#include "profiler/image/build_reader.h"
#include "profiler/image/rule.h"

/* Beyond the slots of rule.h. */
enum {
    PROF_SLOT_UNDEFINED = PROF_SLOT_LOST + 1,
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
