/* Splits an x86-64 instruction into its fields. */
#include "profiler/image/build/decode.h"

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
    PROF_PREFIX_REX = 0x40, /* with its four bits below */
    PROF_PREFIX_SHORT_OPERAND = 0x66,
    PROF_PREFIX_SHORT_ADDRESS = 0x67,
    PROF_PREFIX_EVEX = 0x62,
    PROF_PREFIX_LONG_VEX = 0xC4,
    PROF_PREFIX_VEX = 0xC5,
    PROF_ESCAPE_0F = 0x0F,
    PROF_ESCAPE_38 = 0x38,
    PROF_ESCAPE_3A = 0x3A,
    PROF_MAX_PREFIXES = 15
};

enum {
    PROF_MODRM_NO_DISPLACEMENT,
    PROF_MODRM_BYTE_DISPLACEMENT,
    PROF_MODRM_LONG_DISPLACEMENT,
    PROF_MODRM_REGISTER
};

/* Returns the first byte that is no prefix. */
static uint8_t read_prefixes(struct prof_reader *reader, struct prof_encoding *encoding)
{
    uint8_t byte = prof_read_byte(reader);
    for (uint32_t i = 0; one_byte_operands[byte] == 'p' && i < PROF_MAX_PREFIXES; i++) {
        encoding->rex = (byte & 0xF0) == PROF_PREFIX_REX ? byte : 0;
        encoding->short_operand = encoding->short_operand || byte == PROF_PREFIX_SHORT_OPERAND;
        encoding->short_address = encoding->short_address || byte == PROF_PREFIX_SHORT_ADDRESS;
        byte = prof_read_byte(reader);
    }
    return byte;
}

/* Reads on from `byte` through whatever chooses the opcode's map. Returns the opcode. */
static uint8_t read_opcode(struct prof_reader *reader, struct prof_encoding *encoding, uint8_t byte)
{
    switch (byte) {
    case PROF_ESCAPE_0F:
        byte = prof_read_byte(reader);
        encoding->map = PROF_MAP_0F;
        if (byte != PROF_ESCAPE_38 && byte != PROF_ESCAPE_3A)
            return byte;
        encoding->map = byte == PROF_ESCAPE_38 ? PROF_MAP_0F38 : PROF_MAP_0F3A;
        return prof_read_byte(reader);
    case PROF_PREFIX_VEX:
        prof_read_byte(reader);
        encoding->map = PROF_MAP_0F;
        break;
    case PROF_PREFIX_LONG_VEX:
    case PROF_PREFIX_EVEX:
        encoding->map = prof_read_fixed(reader, byte == PROF_PREFIX_EVEX ? 3 : 2) & 7;
        break;
    default:
        return byte;
    }
    encoding->rex = PROF_REX_R; /* so that vector register 4 is not taken for rsp */
    return prof_read_byte(reader);
}

/* The opcode's letter in the tables above. */
static char operands_of(const struct prof_encoding *encoding)
{
    if (encoding->map == PROF_MAP_ONE_BYTE)
        return one_byte_operands[encoding->opcode];
    if (encoding->map == PROF_MAP_0F)
        return two_byte_operands[encoding->opcode];
    return encoding->map == PROF_MAP_0F3A ? 'M' : 'm';
}

static void read_modrm(struct prof_reader *reader, struct prof_encoding *encoding)
{
    uint8_t modrm = prof_read_byte(reader);
    uint8_t mode = modrm >> 6;
    uint8_t base = modrm & 7;
    encoding->operation = modrm >> 3 & 7;
    encoding->reg = prof_encoded_register(encoding, encoding->operation, PROF_REX_R);
    if (mode == PROF_MODRM_REGISTER) {
        encoding->rm = prof_encoded_register(encoding, base, PROF_REX_B);
        return;
    }
    /* As a base, rsp's number means that a SIB byte follows, and rbp's alone an address. */
    bool has_index = false;
    if (base == PROF_X86_RSP) {
        uint8_t sib = prof_read_byte(reader);
        has_index = prof_encoded_register(encoding, sib >> 3, PROF_REX_X) != PROF_X86_RSP;
        base = sib & 7;
    }
    if (!has_index && (mode != PROF_MODRM_NO_DISPLACEMENT || base != PROF_X86_RBP))
        encoding->base = prof_encoded_register(encoding, base, PROF_REX_B);
    if (mode == PROF_MODRM_BYTE_DISPLACEMENT)
        encoding->displacement = prof_read_fixed_signed(reader, 1);
    else if (mode == PROF_MODRM_LONG_DISPLACEMENT || base == PROF_X86_RBP)
        encoding->displacement = prof_read_fixed_signed(reader, 4);
}

static size_t immediate_size(const struct prof_encoding *encoding, char operands)
{
    bool is_wide = encoding->rex & PROF_REX_W;
    size_t usual = encoding->short_operand && !is_wide ? 2 : 4;
    switch (operands) {
    case 'b':
    case 'M':
        return 1;
    case 'w':
        return 2;
    case 'r':
        return 4;
    case 'z':
    case 'Z':
        return usual;
    case 'v':
        return is_wide ? 8 : usual;
    case 'o':
        return encoding->short_address ? 4 : 8;
    case 'g': /* operations 0 and 1 are `test`, and the even opcode works on bytes */
        if (encoding->operation > 1)
            return 0;
        return encoding->opcode & 1 ? usual : 1;
    default:
        return 0;
    }
}

bool prof_read_encoding(struct prof_reader *reader, struct prof_encoding *encoding)
{
    *encoding = (struct prof_encoding){0};
    encoding->reg = encoding->rm = encoding->base = encoding->subject = PROF_X86_MEMORY;
    encoding->opcode = read_opcode(reader, encoding, read_prefixes(reader, encoding));
    char operands = operands_of(encoding);
    if (operands == 'm' || operands == 'M' || operands == 'Z' || operands == 'g')
        read_modrm(reader, encoding);
    size_t size = immediate_size(encoding, operands);
    if (size)
        encoding->immediate = prof_read_fixed_signed(reader, size);
    return !reader->failed && operands != 'x' && operands != 'p';
}
