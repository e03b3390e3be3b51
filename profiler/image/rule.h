/* An unwind rule: how to get from one instruction's registers to its caller's.
 * The CFA is the caller's rsp; the return address lies just below it. */
#ifndef PROF_IMAGE_RULE_H
#define PROF_IMAGE_RULE_H

#include <stdint.h>

enum prof_rule_kind {
    PROF_RULE_NO_CODE,       /* the address is in no image; never stored in tables */
    PROF_RULE_RSP,           /* CFA = rsp + cfa_offset */
    PROF_RULE_RBP,           /* CFA = rbp + cfa_offset */
    PROF_RULE_R10,           /* CFA = r10 + cfa_offset, while gcc realigns the stack */
    PROF_RULE_R11,           /* CFA = r11 + cfa_offset, while the stack is probed */
    PROF_RULE_AT_RBP,        /* CFA = the word at rbp + cfa_offset, in a realigned frame */
    PROF_RULE_INTERRUPT_RSP, /* as RSP and RBP, with the CPU's interrupt frame below the CFA */
    PROF_RULE_INTERRUPT_RBP,
    PROF_RULE_OUTERMOST,     /* there is no caller */
    PROF_RULE_FRAME_POINTER, /* nothing is known of the code, so rbp is taken on trust */
    PROF_RULE_NEVER_RETURNS, /* assembly with no way back: outermost if rbp is zero */
    PROF_RULE_UNKNOWN,       /* no row covers the address */
    PROF_RULE_UNSUPPORTED    /* .eh_frame has a rule that these cannot express */
};

/* Where the caller's value of a register is. A negative slot counts words from the CFA. */
enum {
    PROF_SLOT_LIVE = 0,
    PROF_SLOT_AT_RBP = 1,
    PROF_SLOT_LOST = 2,
    /* As LOST, and only for r11. It marks a row whose start is a function's, and follows no call.
     */
    PROF_SLOT_ENTRY = 3
};

struct prof_rule {
    int32_t cfa_offset;
    uint8_t kind;
    int8_t rbp_slot;
    int8_t r10_slot, r11_slot; /* in interrupt frames only */
};

#define PROF_WORD 8

/* What a call pushes, and what the CPU does for an interrupt, in words from the CFA. */
enum {
    PROF_SLOT_RETURN_ADDRESS = -1,
    PROF_SLOT_INTERRUPT_RIP = -5,
    PROF_SLOT_INTERRUPT_CS = -4,
    PROF_SLOT_INTERRUPT_RSP = -2
};

#endif
