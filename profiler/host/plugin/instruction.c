#include "profiler/host/plugin/instruction.h"

#include <stdbool.h>
#include <string.h>

enum {
    ESCAPE = 0x0F,
    REPNE = 0xF2,
    REP = 0xF3,
    INSB = 0x6C,
    OUTSW = 0x6F,
    MOVSB = 0xA4,
    SCASW = 0xAF,
    REX = 0x40,       /* 16 of them */
    SHORT_JCC = 0x70, /* likewise */
    NEAR_JCC = 0x80,  /* likewise, after ESCAPE */
    LOOPNE = 0xE0,    /* then loope and loop */
    JRCXZ = 0xE3,
    MOVE_TO_CR = 0x22, /* after ESCAPE */
    GROUP_5 = 0xFF,    /* its members 2 to 5 are call, far call, jmp and far jmp */
    FIRST_INDIRECT = 2,
    LAST_INDIRECT = 5,
    CR3 = 3
};

static bool is_one_of_16(uint8_t byte, uint8_t first)
{
    return (byte & 0xF0) == first;
}

static bool is_prefix(uint8_t byte)
{
    static const uint8_t legacy[] = {0x26, 0x2E, 0x36, 0x3E, 0x64, 0x65,
                                     0x66, 0x67, 0xF0, 0xF2, 0xF3};
    return is_one_of_16(byte, REX) || memchr(legacy, byte, sizeof legacy);
}

static bool is_string_instruction(uint8_t opcode)
{
    return (opcode >= MOVSB && opcode <= SCASW) || (opcode >= INSB && opcode <= OUTSW);
}

static unsigned register_field(uint8_t modrm)
{
    return modrm >> 3 & 7;
}

enum instruction_kind instruction_kind_of(const uint8_t *bytes, size_t size)
{
    bool has_rep = false;
    for (; size && is_prefix(*bytes); size--, bytes++)
        has_rep |= *bytes == REP || *bytes == REPNE;
    if (has_rep && size == 1 && is_string_instruction(*bytes))
        return INSTRUCTION_REPEATS;
    if (size < 2)
        return INSTRUCTION_PLAIN;
    if (is_one_of_16(bytes[0], SHORT_JCC) || (bytes[0] >= LOOPNE && bytes[0] <= JRCXZ) ||
        (bytes[0] == ESCAPE && is_one_of_16(bytes[1], NEAR_JCC)))
        return INSTRUCTION_CONDITIONAL;
    if (bytes[0] == GROUP_5 && register_field(bytes[1]) >= FIRST_INDIRECT &&
        register_field(bytes[1]) <= LAST_INDIRECT)
        return INSTRUCTION_INDIRECT;
    if (size > 2 && bytes[0] == ESCAPE && bytes[1] == MOVE_TO_CR && register_field(bytes[2]) == CR3)
        return INSTRUCTION_LOADS_CR3;
    return INSTRUCTION_PLAIN;
}
