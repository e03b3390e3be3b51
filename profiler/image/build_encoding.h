/* The fields of an x86-64 instruction, as far as they give its length and its operands. */
#ifndef PROF_IMAGE_BUILD_ENCODING_H
#define PROF_IMAGE_BUILD_ENCODING_H

#include "profiler/image/build_reader.h"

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
    uint8_t reg, rm;      /* ModRM's two operands */
    uint8_t operation;    /* ModRM's `reg` field again, for opcodes that it extends */
    bool is_rsp_relative; /* the memory is [rsp + displacement] */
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
