/* A block: instructions that QEMU translated as one piece, and runs from first to last. Only its
 * last can jump or call, so all of them have the same callers. */
#ifndef PLUGIN_BLOCK_H
#define PLUGIN_BLOCK_H

#include "profiler/host/plugin/place.h"
#include "profiler/host/plugin/qemu.h"

enum block_exit {
    EXIT_DIRECT, /* to `target`, or to the end of the block */
    EXIT_CALL,   /* `target` is 0 if it is indirect */
    EXIT_INDIRECT,
    EXIT_RETURN,
    EXIT_RESUME, /* iret and sysret */
    EXIT_SYSCALL,
    EXIT_HALT
};

/* Why a block needs more than its counts added. */
enum {
    BLOCK_IS_NEW = 1 << 0,
    BLOCK_SPANS_SYMBOLS = 1 << 1,
    BLOCK_IS_HANDLER = 1 << 2, /* an interrupt has entered it */
    BLOCK_STARTS = 1 << 3,     /* the recording: it is the entry of --from */
    BLOCK_ENDS = 1 << 4,
    BLOCK_IS_RESET = 1 << 5,
    BLOCK_IS_WATCHED = 1 << 6 /* the next block needs to know what ran before it */
};

struct block_instruction {
    uint64_t address;
    uint32_t slot;
    uint8_t size;
    uint8_t kind;  /* enum instruction_kind */
    bool is_entry; /* of a function */
};

struct block {
    /* All that most runs of it need. */
    _Atomic uint32_t
        quick_slot; /* as an offset in bytes: `slot` if it has no flags, else SLOT_NONE */
    uint32_t length;
    bool is_entry; /* this and `slot` are its first instruction's */

    uint32_t slot;
    _Atomic uint32_t flags;
    bool reenters; /* `target` is an entry of its own function, so going there is no call */
    enum block_exit exit;
    uint64_t address, end, target;
    struct code_place place; /* it is known once the block has run */
    struct block *older;
    const uint8_t *bytes;
    struct block_instruction instructions[];
};

/* As it is translated. Free it with g_free. */
struct block *block_new(const struct qemu_plugin_tb *translated);

/* As it first runs, finds its image and symbols. Returns the flags that follow from those. */
uint32_t block_name(struct block *block, unsigned cpu);

PROF_INLINE const struct block_instruction *block_last(const struct block *block)
{
    return &block->instructions[block->length - 1];
}

PROF_INLINE void block_add_flags(struct block *block, uint32_t flags)
{
    block->flags |= flags;
    block->quick_slot =
        (block->flags ? SLOT_NONE : block->slot) * (uint32_t)sizeof(struct tape_slot);
}

/* Where `next` starts, by the addresses of `block`. From QEMU 8 on, a page that runs at two
 * addresses is translated once, and each block keeps the address at which it first ran. */
PROF_INLINE uint64_t block_address_of(const struct block *block, const struct block *next)
{
    bool has_same_image = block->place.image != NO_IMAGE && block->place.image == next->place.image;
    return next->address + (has_same_image ? block->place.start - next->place.start : 0);
}

/* Whether it can go to that address by itself, as far as its code tells. */
PROF_INLINE bool block_leads_to(const struct block *block, uint64_t address)
{
    return (block->exit == EXIT_DIRECT || block->exit == EXIT_CALL) &&
           (address == block->target || (block->exit == EXIT_DIRECT && address == block->end));
}

#endif
