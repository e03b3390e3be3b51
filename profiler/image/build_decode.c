/* The length of an x86-64 instruction, and what it does to rip, rsp and rbp. */
#include "profiler/image/build_decode.h"

/* What follows each opcode, after the opcode maps of Intel's manual, volume 2, appendix A:
 *   .  nothing          m  ModRM                  M  ModRM and a byte   Z  ModRM and z
 *   b  a byte           w  two bytes              r  four bytes         o  an address
 *   z  two or four      v  two, four or eight     g  ModRM, and an immediate for `test`
 *   p  it is a prefix   x  it is invalid, or handled apart */
static const char one_byte_operands[] = "mmmmbzxxmmmmbzxx"
                                        "mmmmbzxxmmmmbzxx"
                                        "mmmmbzpxmmmmbzpx"
                                        "mmmmbzpxmmmmbzpx"
                                        "pppppppppppppppp"
                                        "................"
                                        "xxxmppppzZbM...."
                                        "bbbbbbbbbbbbbbbb"
                                        "MZxMmmmmmmmmmmmm"
                                        "..........x....."
                                        "oooo....bz......"
                                        "bbbbbbbbvvvvvvvv"
                                        "MMw.xxMZx.w..bx."
                                        "mmmmxxx.mmmmmmmm"
                                        "bbbbbbbbrrxb...."
                                        "p.pp..gg......mm";
static const char two_byte_operands[] = "mmmmx.....x.xm.M"
                                        "mmmmmmmmmmmmmmmm"
                                        "mmmmxxxxmmmmmmmm"
                                        "......x.xxxxxxxx"
                                        "mmmmmmmmmmmmmmmm"
                                        "mmmmmmmmmmmmmmmm"
                                        "mmmmmmmmmmmmmmmm"
                                        "MMMMmmm.mmmmmmmm"
                                        "rrrrrrrrrrrrrrrr"
                                        "mmmmmmmmmmmmmmmm"
                                        "...mMmxx...mMmmm"
                                        "mmmmmmmmmmMmmmmm"
                                        "mmMmMMMm........"
                                        "mmmmmmmmmmmmmmmm"
                                        "mmmmmmmmmmmmmmmm"
                                        "mmmmmmmmmmmmmmmm";

enum {
    PROF_REX_B = 1,
    PROF_REX_X = 2,
    PROF_REX_R = 4,
    PROF_REX_W = 8
};
enum {
    PROF_X86_RSP = 4,
    PROF_X86_RBP = 5,
    PROF_X86_MEMORY = 16,
    PROF_MAX_INSTRUCTION = 15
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
    uint8_t reg, rm;      /* registers; `rm` may be PROF_X86_MEMORY */
    bool is_rsp_relative; /* the memory is [rsp + displacement] */
    int64_t displacement, immediate;
};

/* Reads the prefixes and the opcode, and returns its letter in the tables above. */
static char read_opcode(struct prof_reader *reader, struct prof_encoding *encoding)
{
    uint8_t byte = prof_read_byte(reader);
    for (uint32_t i = 0; one_byte_operands[byte] == 'p' && i < PROF_MAX_INSTRUCTION; i++) {
        encoding->rex = byte >> 4 == 4 ? byte : 0;
        encoding->short_operand = encoding->short_operand || byte == 0x66;
        encoding->short_address = encoding->short_address || byte == 0x67;
        byte = prof_read_byte(reader);
    }
    if (byte == 0x0F) {
        byte = prof_read_byte(reader);
        encoding->map = byte == 0x38 ? PROF_MAP_0F38 : byte == 0x3A ? PROF_MAP_0F3A : PROF_MAP_0F;
        if (encoding->map != PROF_MAP_0F)
            byte = prof_read_byte(reader);
    } else if (byte == 0xC5 || byte == 0xC4 || byte == 0x62) { /* VEX, long VEX and EVEX */
        uint64_t payload = prof_read_fixed(reader, byte == 0xC5 ? 1 : byte == 0xC4 ? 2 : 3);
        encoding->map = byte == 0xC5 ? PROF_MAP_0F : payload & 7;
        encoding->rex = PROF_REX_R; /* vector registers are not rsp */
        byte = prof_read_byte(reader);
    }
    encoding->opcode = byte;
    if (encoding->map > PROF_MAP_0F)
        return encoding->map == PROF_MAP_0F3A ? 'M' : 'm';
    return (encoding->map ? two_byte_operands : one_byte_operands)[byte];
}

static void read_modrm(struct prof_reader *reader, struct prof_encoding *encoding)
{
    uint8_t modrm = prof_read_byte(reader);
    uint8_t mode = modrm >> 6;
    uint8_t base = modrm & 7;
    encoding->reg = (uint8_t)((modrm >> 3 & 7) | (encoding->rex & PROF_REX_R ? 8 : 0));
    encoding->rm =
        (uint8_t)(mode == 3 ? base | (encoding->rex & PROF_REX_B ? 8 : 0) : PROF_X86_MEMORY);
    if (mode == 3)
        return;
    if (base == PROF_X86_RSP) {
        uint8_t scaled = prof_read_byte(reader);
        encoding->is_rsp_relative = scaled == 0x24 && !(encoding->rex & (PROF_REX_B | PROF_REX_X));
        base = scaled & 7;
    }
    if (mode || base == PROF_X86_RBP)
        encoding->displacement = prof_read_fixed_signed(reader, mode == 1 ? 1 : 4);
}

static size_t immediate_size(const struct prof_encoding *encoding, char operands)
{
    bool is_wide = encoding->rex & PROF_REX_W;
    size_t usual = encoding->short_operand && !is_wide ? 2 : 4;
    if (operands == 'g' && (encoding->reg & 7) <= 1)
        operands = encoding->opcode & 1 ? 'z' : 'b';
    if (operands == 'b' || operands == 'M')
        return 1;
    if (operands == 'z' || operands == 'Z')
        return usual;
    if (operands == 'v')
        return is_wide ? 8 : usual;
    if (operands == 'o')
        return encoding->short_address ? 4 : 8;
    return operands == 'w' ? 2 : operands == 'r' ? 4 : 0;
}

static enum prof_effect move_rsp_by(struct prof_encoding *encoding, int64_t amount)
{
    encoding->immediate = amount;
    return PROF_EFFECT_MOVE_RSP;
}

static enum prof_effect two_byte_effect(struct prof_encoding *encoding)
{
    uint8_t opcode = encoding->opcode;
    if (opcode >> 4 == 8)
        return PROF_EFFECT_BRANCH;
    if (opcode >> 4 == 4 && encoding->reg == PROF_X86_RSP) /* cmov */
        return PROF_EFFECT_LOAD_RSP;
    if ((opcode & ~9) == 0xA0) /* push or pop, of fs or gs */
        return move_rsp_by(encoding, opcode & 1 ? PROF_WORD : -PROF_WORD);
    if (opcode == 0x07 || opcode == 0x35) /* sysret, sysexit */
        return PROF_EFFECT_OTHER_RETURN;
    if (opcode == 0x0B || opcode == 0xB9) /* ud2, ud1 */
        return PROF_EFFECT_TRAP;
    return opcode == 0x1F ? PROF_EFFECT_PADDING : PROF_EFFECT_NONE;
}

/* Arithmetic, mov, lea and xchg. */
static enum prof_effect data_effect(struct prof_encoding *encoding)
{
    uint8_t opcode = encoding->opcode;
    uint8_t operation = encoding->reg & 7; /* 0 is add, 5 sub and 7 cmp */
    if (opcode == 0x81 || opcode == 0x83) {
        if (encoding->rm != PROF_X86_RSP || operation == 7)
            return PROF_EFFECT_NONE;
        if (operation != 0 && operation != 5)
            return PROF_EFFECT_LOAD_RSP;
        return move_rsp_by(encoding, operation ? -encoding->immediate : encoding->immediate);
    }
    if (opcode == 0x8D && encoding->reg == PROF_X86_RSP)
        return encoding->is_rsp_relative ? move_rsp_by(encoding, encoding->displacement)
                                         : PROF_EFFECT_LOAD_RSP;
    bool is_move = opcode == 0x89 || opcode == 0x8B;
    bool is_arithmetic = opcode < 0x38 && (opcode & 5) == 1;
    uint8_t to = opcode & 2 ? encoding->reg : encoding->rm;
    uint8_t from = opcode & 2 ? encoding->rm : encoding->reg;
    if (is_move && to == PROF_X86_RBP && from == PROF_X86_RSP && (encoding->rex & PROF_REX_W))
        return PROF_EFFECT_SET_FRAME;
    bool loads = ((is_move || is_arithmetic || opcode == 0x87) && to == PROF_X86_RSP) ||
                 ((opcode == 0x87 || opcode == 0xC7) && encoding->rm == PROF_X86_RSP) ||
                 ((opcode == 0xBC || opcode == 0x94) && !(encoding->rex & PROF_REX_B));
    return loads ? PROF_EFFECT_LOAD_RSP : PROF_EFFECT_NONE;
}

static enum prof_effect push_or_pop_effect(struct prof_encoding *encoding)
{
    bool is_pop = encoding->opcode & 8;
    uint8_t reg = (uint8_t)((encoding->opcode & 7) | (encoding->rex & PROF_REX_B ? 8 : 0));
    if (reg == PROF_X86_RBP)
        return is_pop ? PROF_EFFECT_POP_RBP : PROF_EFFECT_PUSH_RBP;
    if (reg == PROF_X86_RSP && is_pop)
        return PROF_EFFECT_LOAD_RSP;
    return move_rsp_by(encoding, is_pop ? PROF_WORD : -PROF_WORD);
}

static enum prof_effect one_byte_effect(struct prof_encoding *encoding)
{
    uint8_t opcode = encoding->opcode;
    uint8_t operation = encoding->reg & 7;
    if (opcode >> 4 == 5)
        return push_or_pop_effect(encoding);
    if (opcode >> 4 == 7 || opcode >> 2 == 0xE0 >> 2) /* jcc, loop */
        return PROF_EFFECT_BRANCH;
    if (opcode == 0x68 || opcode == 0x6A || opcode == 0x9C || (opcode == 0xFF && operation == 6))
        return move_rsp_by(encoding, -PROF_WORD);
    if (opcode == 0x8F || opcode == 0x9D)
        return move_rsp_by(encoding, PROF_WORD);
    if (opcode == 0xE8 || (opcode == 0xFF && operation == 2))
        return PROF_EFFECT_CALL;
    if (opcode == 0xE9 || opcode == 0xEB)
        return PROF_EFFECT_JUMP;
    if (opcode == 0xFF && (operation == 4 || operation == 5))
        return PROF_EFFECT_JUMP_INDIRECT;
    if (opcode == 0xC2 || opcode == 0xC3)
        return PROF_EFFECT_RETURN;
    if (opcode == 0xCA || opcode == 0xCB)
        return PROF_EFFECT_OTHER_RETURN;
    if (opcode == 0xCF)
        return PROF_EFFECT_INTERRUPT_RETURN;
    if (opcode == 0xC9)
        return PROF_EFFECT_LEAVE;
    if (opcode == 0xF4)
        return PROF_EFFECT_HALT;
    if (opcode == 0xCC || (opcode == 0x90 && !encoding->rex))
        return PROF_EFFECT_PADDING;
    return data_effect(encoding);
}

struct prof_instruction prof_decode(struct prof_bytes code, uint32_t offset)
{
    struct prof_reader reader = prof_reader_of(code, offset);
    struct prof_encoding encoding = {.reg = PROF_X86_MEMORY, .rm = PROF_X86_MEMORY};
    char operands = read_opcode(&reader, &encoding);
    if (operands == 'm' || operands == 'M' || operands == 'Z' || operands == 'g')
        read_modrm(&reader, &encoding);
    size_t size = immediate_size(&encoding, operands);
    if (size)
        encoding.immediate = prof_read_fixed_signed(&reader, size);
    if (reader.failed || operands == 'x' || operands == 'p')
        return (struct prof_instruction){PROF_EFFECT_INVALID, 1, 0};

    enum prof_effect effect = encoding.map == PROF_MAP_ONE_BYTE ? one_byte_effect(&encoding)
                              : encoding.map == PROF_MAP_0F     ? two_byte_effect(&encoding)
                                                                : PROF_EFFECT_NONE;
    return (struct prof_instruction){effect, (uint32_t)(reader.at - code.start) - offset,
                                     encoding.immediate};
}
