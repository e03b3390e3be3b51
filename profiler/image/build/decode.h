/* Decodes just enough of an x86-64 instruction to follow control and the stack pointer. */
#ifndef PROF_IMAGE_BUILD_DECODE_H
#define PROF_IMAGE_BUILD_DECODE_H

#include "profiler/image/build/reader.h"
#include "profiler/image/rule.h"

enum prof_effect {
    PROF_EFFECT_NONE,
    PROF_EFFECT_PADDING,
    PROF_EFFECT_MOVE_RSP,  /* by `amount`; a push or pop of a register gives `reg` */
    PROF_EFFECT_LOAD_RSP,  /* with something that cannot be known; `reg` + `amount` for lea */
    PROF_EFFECT_ALIGN_RSP, /* downwards */
    PROF_EFFECT_COPY_RSP,  /* lea reg, [rsp + amount] */
    PROF_EFFECT_PUSH_RBP,
    PROF_EFFECT_POP_RBP,
    PROF_EFFECT_SET_FRAME, /* mov rbp, rsp */
    PROF_EFFECT_LEAVE,
    PROF_EFFECT_CALL,   /* of `amount` bytes past its end; 0 if it is indirect */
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
    uint8_t size;
    uint8_t reg; /* or PROF_X86_MEMORY */
    int64_t amount;
};

struct prof_instruction prof_decode(struct prof_bytes code, uint32_t offset);

/* ---- Its fields, as far as they give its length and its operands ---- */

enum {
    PROF_REX_B = 1,
    PROF_REX_X = 2,
    PROF_REX_R = 4,
    PROF_REX_W = 8
};

/* An operand is a register's number, or this last. */
enum {
    PROF_X86_RSP = 4,
    PROF_X86_RBP = 5,
    PROF_X86_R10 = 10,
    PROF_X86_R13 = 13,
    PROF_X86_MEMORY = 16
};

enum {
    PROF_MAP_ONE_BYTE,
    PROF_MAP_0F,
    PROF_MAP_0F38,
    PROF_MAP_0F3A
};

struct prof_encoding {
    uint8_t rex, map, opcode;
    bool short_operand, short_address;
    uint8_t reg, rm;   /* ModRM's two operands */
    uint8_t operation; /* ModRM's `reg` field again, for opcodes that it extends */
    uint8_t base;      /* the memory is [base + displacement]; else PROF_X86_MEMORY */
    uint8_t subject;   /* left by decode.c, as the instruction's `reg` */
    int64_t displacement, immediate;
};

/* The register that the low three bits of `field` name, with one of the REX bits above them. */
PROF_INLINE uint8_t prof_encoded_register(const struct prof_encoding *encoding, uint8_t field,
                                          uint8_t rex_bit)
{
    return (uint8_t)((field & 7) | (encoding->rex & rex_bit ? 8 : 0));
}

/* Reads one instruction. False if it is invalid or cut short. */
bool prof_read_encoding(struct prof_reader *reader, struct prof_encoding *encoding);

#endif
