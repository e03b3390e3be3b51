/* How a sample stores one frame: a 64-bit word.
 *
 * A return address is stored as it is. An address that was interrupted has bit 62 flipped, which
 * no canonical address has, since only a return address is looked up minus one. */
#ifndef PROF_SAMPLE_FRAME_H
#define PROF_SAMPLE_FRAME_H

#include "profiler/core/machine.h"

#include <stdbool.h>

#define PROF_FRAME_INTERRUPTED ((uint64_t)1 << 62)

/* Addresses that no code can have. */
#define PROF_ADDRESS_IDLE ((uint64_t)1 << 60)
#define PROF_ADDRESS_USER (PROF_ADDRESS_IDLE + 1)
#define PROF_ADDRESS_IMAGES ((uint64_t)1 << 61)
#define PROF_ADDRESS_IMAGE_SHIFT 33

/* Names an offset in an image, wherever it ran and after other code has taken its place. */
PROF_INLINE uint64_t prof_lasting_address(uint32_t image_index, uint64_t offset)
{
    return PROF_ADDRESS_IMAGES + ((uint64_t)image_index << PROF_ADDRESS_IMAGE_SHIFT) + offset;
}

PROF_INLINE bool prof_frame_was_interrupted(uint64_t frame)
{
    return ((frame >> 62) ^ (frame >> 63)) & 1;
}

PROF_INLINE uint64_t prof_frame_address(uint64_t frame)
{
    return prof_frame_was_interrupted(frame) ? frame ^ PROF_FRAME_INTERRUPTED : frame;
}

/* An address inside the instruction that the frame stands at. */
PROF_INLINE uint64_t prof_frame_instruction(uint64_t frame)
{
    return prof_frame_was_interrupted(frame) ? frame ^ PROF_FRAME_INTERRUPTED : frame - 1;
}

#endif
