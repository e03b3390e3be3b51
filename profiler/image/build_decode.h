/* Decodes just enough of an x86-64 instruction to follow control and the stack pointer. */
#ifndef PROF_IMAGE_BUILD_DECODE_H
#define PROF_IMAGE_BUILD_DECODE_H

#include "profiler/image/build_reader.h"
#include "profiler/image/rule.h"

enum prof_effect {
    PROF_EFFECT_NONE,
    PROF_EFFECT_PADDING,
    PROF_EFFECT_MOVE_RSP, /* by `amount` */
    PROF_EFFECT_LOAD_RSP, /* with something that cannot be known */
    PROF_EFFECT_PUSH_RBP,
    PROF_EFFECT_POP_RBP,
    PROF_EFFECT_SET_FRAME, /* mov rbp, rsp */
    PROF_EFFECT_LEAVE,
    PROF_EFFECT_CALL,
    PROF_EFFECT_BRANCH, /* to `amount` bytes past its end, or not */
    PROF_EFFECT_HALT,
    /* Control never reaches the next instruction. */
    PROF_EFFECT_JUMP,
    PROF_EFFECT_JUMP_INDIRECT,
    PROF_EFFECT_RETURN,
    PROF_EFFECT_INTERRUPT_RETURN,
    PROF_EFFECT_OTHER_RETURN, /* far, or from a system call */
    PROF_EFFECT_TRAP,
    PROF_EFFECT_INVALID
};

struct prof_instruction {
    enum prof_effect effect;
    uint32_t size;
    int64_t amount;
};

struct prof_instruction prof_decode(struct prof_bytes code, uint32_t offset);

#endif
