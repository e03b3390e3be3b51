/* A pc is how a stack stores one code address in a 64-bit word.
 *
 * A return address is stored as it is. An address that was interrupted has bit 62 flipped, which
 * no canonical address has. They must differ because a return address is looked up minus one. */
#ifndef PROF_IMAGE_PC_H
#define PROF_IMAGE_PC_H

#include "profiler/base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

#define PROF_PC_INTERRUPTED ((uint64_t)1 << 62)

/* Addresses that no code can have. */
#define PROF_ADDRESS_IDLE ((uint64_t)1 << 60)
#define PROF_ADDRESS_USER (PROF_ADDRESS_IDLE + 1)
/* A recording has these, and the one above, for code with no symbol. */
#define PROF_ADDRESS_FIRMWARE (PROF_ADDRESS_IDLE + 2)
#define PROF_ADDRESS_BOOT (PROF_ADDRESS_IDLE + 3)
#define PROF_ADDRESS_UNNAMED (PROF_ADDRESS_IDLE + 4)
/* Frames between kernel and user code that could not be followed. */
#define PROF_ADDRESS_GAP (PROF_ADDRESS_IDLE + 5)
/* Plus an index into a profile's tags. */
#define PROF_ADDRESS_TAGS ((uint64_t)1 << 59)
/* Plus the low 56 bits of an address in ring 3, which only the host can name. The second is for
 * the word at the user's rsp: a return address only if that function has pushed nothing. */
#define PROF_ADDRESS_USER_CODE ((uint64_t)4 << 56)
#define PROF_ADDRESS_USER_STACK_TOP ((uint64_t)5 << 56)
#define PROF_USER_ADDRESS_MASK (((uint64_t)1 << 56) - 1)
#define PROF_ADDRESS_IMAGES ((uint64_t)1 << 61)
#define PROF_ADDRESS_IMAGE_SHIFT 33

/* Names an offset in an image, wherever it ran and after other code has taken its place. */
PROF_INLINE uint64_t prof_image_address(uint32_t image_index, uint64_t offset)
{
    return PROF_ADDRESS_IMAGES + ((uint64_t)image_index << PROF_ADDRESS_IMAGE_SHIFT) + offset;
}

PROF_INLINE bool prof_pc_was_interrupted(uint64_t pc)
{
    return ((pc >> 62) ^ (pc >> 63)) & 1;
}

PROF_INLINE uint64_t prof_pc_address(uint64_t pc)
{
    return prof_pc_was_interrupted(pc) ? pc ^ PROF_PC_INTERRUPTED : pc;
}

/* An address in ring 3, in either of the two ranges above. */
PROF_INLINE bool prof_is_user_address(uint64_t address)
{
    return address >> 57 == PROF_ADDRESS_USER_CODE >> 57;
}

/* Idle, a tag, or user code that has no name. */
PROF_INLINE bool prof_is_no_kernel_code(uint64_t address)
{
    return address >= PROF_ADDRESS_USER_CODE && address <= PROF_ADDRESS_USER;
}

/* An address inside the instruction that was running: the call, for a return address. */
PROF_INLINE uint64_t prof_pc_instruction(uint64_t pc)
{
    return prof_pc_was_interrupted(pc) ? pc ^ PROF_PC_INTERRUPTED : pc - 1;
}

#endif
