/* What an x86-64 instruction does to rip, rsp and rbp. */
#include "profiler/image/build/decode.h"

/* The operations of opcodes 0x81 and 0x83, and those of 0xFF. */
enum {
    PROF_OPERATION_ADD = 0,
    PROF_OPERATION_AND = 4,
    PROF_OPERATION_SUB = 5,
    PROF_OPERATION_CMP = 7
};
enum {
    PROF_OPERATION_CALL = 2,
    PROF_OPERATION_JMP = 4,
    PROF_OPERATION_FAR_JMP = 5,
    PROF_OPERATION_PUSH = 6
};

/* prof_decode takes the instruction's `amount` from `immediate`. */
static enum prof_effect move_rsp_by(struct prof_encoding *encoding, int64_t amount)
{
    encoding->immediate = amount;
    return PROF_EFFECT_MOVE_RSP;
}

static enum prof_effect effect_of_writing(uint8_t operand)
{
    return operand == PROF_X86_RSP ? PROF_EFFECT_LOAD_RSP : PROF_EFFECT_NONE;
}

static uint8_t register_in_opcode(const struct prof_encoding *encoding)
{
    return prof_encoded_register(encoding, encoding->opcode, PROF_REX_B);
}

static enum prof_effect push_effect(struct prof_encoding *encoding)
{
    encoding->subject = register_in_opcode(encoding);
    if (encoding->subject == PROF_X86_RBP)
        return PROF_EFFECT_PUSH_RBP;
    return move_rsp_by(encoding, -PROF_WORD);
}

static enum prof_effect pop_effect(struct prof_encoding *encoding)
{
    encoding->subject = register_in_opcode(encoding);
    if (encoding->subject == PROF_X86_RBP)
        return PROF_EFFECT_POP_RBP;
    if (encoding->subject == PROF_X86_RSP)
        return PROF_EFFECT_LOAD_RSP;
    return move_rsp_by(encoding, PROF_WORD);
}

static enum prof_effect move_effect(const struct prof_encoding *encoding, uint8_t to, uint8_t from)
{
    if (to == PROF_X86_RBP && from == PROF_X86_RSP && (encoding->rex & PROF_REX_W))
        return PROF_EFFECT_SET_FRAME;
    return effect_of_writing(to);
}

static enum prof_effect immediate_arithmetic_effect(struct prof_encoding *encoding)
{
    if (encoding->rm != PROF_X86_RSP || encoding->operation == PROF_OPERATION_CMP)
        return PROF_EFFECT_NONE;
    if (encoding->operation == PROF_OPERATION_ADD)
        return move_rsp_by(encoding, encoding->immediate);
    if (encoding->operation == PROF_OPERATION_SUB)
        return move_rsp_by(encoding, -encoding->immediate);
    return encoding->operation == PROF_OPERATION_AND ? PROF_EFFECT_ALIGN_RSP : PROF_EFFECT_LOAD_RSP;
}

static enum prof_effect lea_effect(struct prof_encoding *encoding)
{
    bool from_rsp = encoding->base == PROF_X86_RSP;
    encoding->immediate = encoding->displacement;
    if (encoding->reg != PROF_X86_RSP) {
        encoding->subject = encoding->reg;
        return from_rsp ? PROF_EFFECT_COPY_RSP : PROF_EFFECT_NONE;
    }
    encoding->subject = encoding->base;
    return from_rsp ? PROF_EFFECT_MOVE_RSP : PROF_EFFECT_LOAD_RSP;
}

/* add, or, adc, sbb, and, sub and xor have eight opcodes each; cmp, at 0x38, writes nothing. */
static enum prof_effect arithmetic_effect(const struct prof_encoding *encoding)
{
    bool writes_rm = encoding->opcode % 8 == 1;
    bool writes_reg = encoding->opcode % 8 == 3;
    if (encoding->opcode >= 0x38 || !(writes_rm || writes_reg))
        return PROF_EFFECT_NONE;
    return effect_of_writing(writes_rm ? encoding->rm : encoding->reg);
}

static enum prof_effect data_effect(struct prof_encoding *encoding)
{
    switch (encoding->opcode) {
    case 0x68: /* push an immediate */
    case 0x6A:
    case 0x9C: /* pushf */
        return move_rsp_by(encoding, -PROF_WORD);
    case 0x8F: /* pop to memory */
    case 0x9D: /* popf */
        return move_rsp_by(encoding, PROF_WORD);
    case 0x81: /* arithmetic with an immediate */
    case 0x83:
        return immediate_arithmetic_effect(encoding);
    case 0x87: /* xchg */
        return effect_of_writing(encoding->reg == PROF_X86_RSP ? encoding->reg : encoding->rm);
    case 0x89: /* mov */
        return move_effect(encoding, encoding->rm, encoding->reg);
    case 0x8B: /* mov */
        return move_effect(encoding, encoding->reg, encoding->rm);
    case 0x8D:
        return lea_effect(encoding);
    case 0x94: /* xchg with rax */
    case 0xBC: /* mov an immediate */
        return effect_of_writing(register_in_opcode(encoding));
    case 0xC7: /* mov an immediate */
        return effect_of_writing(encoding->rm);
    case 0xC9:
        return PROF_EFFECT_LEAVE;
    default:
        return arithmetic_effect(encoding);
    }
}

static enum prof_effect indirect_effect(struct prof_encoding *encoding)
{
    switch (encoding->operation) {
    case PROF_OPERATION_CALL:
        return PROF_EFFECT_CALL;
    case PROF_OPERATION_JMP:
    case PROF_OPERATION_FAR_JMP:
        return PROF_EFFECT_JUMP_INDIRECT;
    case PROF_OPERATION_PUSH:
        return move_rsp_by(encoding, -PROF_WORD);
    default:
        return PROF_EFFECT_NONE;
    }
}

static bool opcode_is_among(const struct prof_encoding *encoding, uint8_t first, uint8_t last)
{
    return encoding->opcode >= first && encoding->opcode <= last;
}

static enum prof_effect one_byte_effect(struct prof_encoding *encoding)
{
    if (opcode_is_among(encoding, 0x50, 0x57))
        return push_effect(encoding);
    if (opcode_is_among(encoding, 0x58, 0x5F))
        return pop_effect(encoding);
    if (opcode_is_among(encoding, 0x70, 0x7F) || opcode_is_among(encoding, 0xE0, 0xE3))
        return PROF_EFFECT_BRANCH; /* jcc; loop and jrcxz */
    switch (encoding->opcode) {
    case 0x90: /* nop, or with a REX prefix xchg */
        return encoding->rex ? PROF_EFFECT_NONE : PROF_EFFECT_PADDING;
    case 0xC2:
    case 0xC3:
        return PROF_EFFECT_RETURN;
    case 0xCA: /* retf */
    case 0xCB:
        return PROF_EFFECT_OTHER_RETURN;
    case 0xCC: /* int3 */
        return PROF_EFFECT_PADDING;
    case 0xCF:
        return PROF_EFFECT_INTERRUPT_RETURN;
    case 0xE8:
        return PROF_EFFECT_CALL;
    case 0xE9:
    case 0xEB:
        return PROF_EFFECT_JUMP;
    case 0xF4:
        return PROF_EFFECT_HALT;
    case 0xFF:
        return indirect_effect(encoding);
    default:
        return data_effect(encoding);
    }
}

static enum prof_effect two_byte_effect(struct prof_encoding *encoding)
{
    if (opcode_is_among(encoding, 0x40, 0x4F)) /* cmov */
        return effect_of_writing(encoding->reg);
    if (opcode_is_among(encoding, 0x80, 0x8F)) /* jcc */
        return PROF_EFFECT_BRANCH;
    switch (encoding->opcode) {
    case 0x07: /* sysret */
    case 0x35: /* sysexit */
        return PROF_EFFECT_OTHER_RETURN;
    case 0x0B: /* ud2 */
    case 0xB9: /* ud1 */
        return PROF_EFFECT_TRAP;
    case 0x1F: /* a long nop */
        return PROF_EFFECT_PADDING;
    case 0xA0: /* push fs */
    case 0xA8: /* push gs */
        return move_rsp_by(encoding, -PROF_WORD);
    case 0xA1: /* pop fs */
    case 0xA9: /* pop gs */
        return move_rsp_by(encoding, PROF_WORD);
    default:
        return PROF_EFFECT_NONE;
    }
}

struct prof_instruction prof_decode(struct prof_bytes code, uint32_t offset)
{
    struct prof_reader reader = prof_reader_of(code, offset);
    struct prof_encoding encoding;
    if (!prof_read_encoding(&reader, &encoding))
        return (struct prof_instruction){PROF_EFFECT_INVALID, 1, PROF_X86_MEMORY, 0};

    enum prof_effect effect = PROF_EFFECT_NONE;
    if (encoding.map == PROF_MAP_ONE_BYTE)
        effect = one_byte_effect(&encoding);
    else if (encoding.map == PROF_MAP_0F)
        effect = two_byte_effect(&encoding);
    uint8_t size = (uint8_t)(reader.at - code.start - offset);
    return (struct prof_instruction){effect, size, encoding.subject, encoding.immediate};
}
