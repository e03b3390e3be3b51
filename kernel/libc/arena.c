/* Blocks with boundary tags, in bins by size, behind quick lists for the small ones. Every step
 * takes constant time, so that the allocator stays small in a module's profile. */
#include "kernel/libc/libc.h"

#include "kernel/memory/pages.h"
#include "kernel/memory/paging.h"
#include "kernel/task/lock.h"

#define ARENA_AREA ((uint64_t)1 << 44)
#define ARENA_SPACING ((uint64_t)1 << 39)
#define MAX_REQUEST ((size_t)1 << 35) /* so that a size in units fits 32 bits */
#define MAX_ARENA_UNITS UINT32_MAX
#define GROWTH_STEP ((size_t)128 * 1024)
#define PAGES_LEFT_FOR_KERNEL 512
#define PAGES_PER_TABLE 512
#define MIN_UNITS 2 /* a header, and a free block's links */
#define EXACT_BINS_LOG 4
#define BINS_PER_DOUBLING_LOG 2

enum block_state {
    BLOCK_USED = 0x7D5E0001,
    BLOCK_QUICK = 0x6C1B0002,
    BLOCK_FREE = 0x4F3A0003
};

/* A header. Its size is also the unit in which sizes are counted. */
struct block {
    uint32_t units, previous_units;
    uint64_t checksum; /* of the address, size and state, to catch a stray pointer */
};

struct links {
    struct block *next, *previous;
};

static struct links *links_of(struct block *block)
{
    return (struct links *)(block + 1);
}

static uint64_t checksum_for(const struct block *block, enum block_state state)
{
    return ((uint64_t)block + block->units) ^ state;
}

static bool has_state(const struct block *block, enum block_state state)
{
    return block->checksum == checksum_for(block, state);
}

static void set_block(struct block *block, uint32_t units, enum block_state state)
{
    block->units = units;
    block->checksum = checksum_for(block, state);
    block[units].previous_units = units;
}

static uint32_t units_for(size_t size)
{
    return size ? (uint32_t)((size - 1) / sizeof(struct block)) + MIN_UNITS : MIN_UNITS;
}

static uint32_t bin_for(uint32_t units)
{
    if (units < 1U << EXACT_BINS_LOG)
        return units;
    uint32_t shift = 31 - (uint32_t)__builtin_clz(units) - BINS_PER_DOUBLING_LOG;
    return ((shift + 1) << BINS_PER_DOUBLING_LOG) + (units >> shift);
}

static void add_to_bin(struct arena *arena, struct block *block)
{
    uint32_t bin = bin_for(block->units);
    *links_of(block) = (struct links){.next = arena->bins[bin]};
    if (arena->bins[bin])
        links_of(arena->bins[bin])->previous = block;
    arena->bins[bin] = block;
    arena->filled_bins[bin / 64] |= (uint64_t)1 << bin % 64;
}

static void take_from_bin(struct arena *arena, struct block *block)
{
    uint32_t bin = bin_for(block->units);
    struct links links = *links_of(block);
    if (links.next)
        links_of(links.next)->previous = links.previous;
    if (links.previous)
        links_of(links.previous)->next = links.next;
    else
        arena->bins[bin] = links.next;
    if (!arena->bins[bin])
        arena->filled_bins[bin / 64] &= ~((uint64_t)1 << bin % 64);
}

/* Frees a block and joins it to its free neighbours. */
static void release(struct arena *arena, struct block *block)
{
    block->checksum = checksum_for(block, BLOCK_FREE); /* so that a double free is recognised */
    struct block *next = block + block->units;
    struct block *previous = block - block->previous_units;
    if (block != arena->start && has_state(previous, BLOCK_FREE)) {
        take_from_bin(arena, previous);
        block = previous;
    }
    if (next == arena->top) {
        arena->top = block;
        return;
    }
    if (has_state(next, BLOCK_FREE)) {
        take_from_bin(arena, next);
        next += next->units;
    }
    set_block(block, (uint32_t)(next - block), BLOCK_FREE);
    add_to_bin(arena, block);
}

/* Puts the first `units` of a block in use, and frees the rest if that makes a block. */
static void trim(struct arena *arena, struct block *block, uint32_t units)
{
    uint32_t rest = block->units - units;
    set_block(block, rest < MIN_UNITS ? block->units : units, BLOCK_USED);
    if (rest >= MIN_UNITS) {
        set_block(block + units, rest, BLOCK_USED);
        release(arena, block + units);
    }
}

static struct block *find_free(const struct arena *arena, uint32_t units)
{
    uint32_t bin = bin_for(units);
    if (arena->bins[bin] && arena->bins[bin]->units >= units)
        return arena->bins[bin];
    for (bin++; bin < ARENA_BINS; bin = (bin / 64 + 1) * 64) {
        uint64_t filled = arena->filled_bins[bin / 64] >> bin % 64;
        if (filled)
            return arena->bins[bin + (uint32_t)__builtin_ctzll(filled)];
    }
    return NULL;
}

static bool top_has_room(const struct arena *arena, uint32_t units)
{
    return arena->end - arena->top > units;
}

static bool make_room_at_top(struct arena *arena, uint32_t units)
{
    if (top_has_room(arena, units))
        return true;
    size_t lacking = (size_t)(arena->top + units + 1 - arena->end) * sizeof(struct block);
    size_t size = (lacking + GROWTH_STEP - 1) / GROWTH_STEP * GROWTH_STEP;
    size_t pages = pages_for(size);
    if (pages + pages / PAGES_PER_TABLE + PAGES_LEFT_FOR_KERNEL > pages_free_count() ||
        arena->top + units - arena->start > MAX_ARENA_UNITS)
        return false;
    thread_hold();
    bool mapped = paging_map((uint64_t)arena->end, size);
    if (mapped)
        arena->end += size / sizeof(struct block);
    thread_release();
    return mapped;
}

static void empty_quick_lists(struct arena *arena)
{
    for (uint32_t units = MIN_UNITS; units < ARENA_QUICK_LISTS; units++)
        while (arena->quick[units]) {
            struct block *block = arena->quick[units];
            arena->quick[units] = links_of(block)->next;
            release(arena, block);
        }
}

static struct block *allocate_block(struct arena *arena, uint32_t units)
{
    struct block *block = find_free(arena, units);
    if (!block && !top_has_room(arena, units)) {
        empty_quick_lists(arena);
        block = find_free(arena, units);
    }
    if (block) {
        take_from_bin(arena, block);
        trim(arena, block, units);
    } else if (make_room_at_top(arena, units)) {
        block = arena->top;
        arena->top += units;
        set_block(block, units, BLOCK_USED);
    }
    return block;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    if (size > MAX_REQUEST)
        return NULL;
    uint32_t units = units_for(size);
    struct block *block = units < ARENA_QUICK_LISTS ? arena->quick[units] : NULL;
    if (!block) {
        block = allocate_block(arena, units);
        return block ? block + 1 : NULL;
    }
    arena->quick[units] = links_of(block)->next;
    block->checksum = checksum_for(block, BLOCK_USED);
    return block + 1;
}

void *arena_allocate_aligned(struct arena *arena, size_t alignment, size_t size)
{
    if (alignment <= ARENA_ALIGNMENT)
        return arena_allocate(arena, size);
    if (size > MAX_REQUEST || alignment > MAX_REQUEST / 2)
        return NULL;
    struct block *gap = allocate_block(arena, units_for(size) + units_for(alignment) + MIN_UNITS);
    if (!gap)
        return NULL;
    struct block *block = gap + MIN_UNITS;
    block += (-(uint64_t)(block + 1) & (alignment - 1)) / sizeof(struct block);
    uint32_t gap_units = (uint32_t)(block - gap);
    set_block(block, gap->units - gap_units, BLOCK_USED);
    set_block(gap, gap_units, BLOCK_USED);
    release(arena, gap);
    trim(arena, block, units_for(size));
    return block + 1;
}

static _Noreturn __attribute__((cold)) void refuse_pointer(const struct arena *arena, void *memory)
{
    const struct block *block = (struct block *)memory - 1;
    if ((uint64_t)memory % ARENA_ALIGNMENT || block < arena->start || block >= arena->end)
        libc_abort("freed %p, which malloc did not return", memory);
    if (has_state(block, BLOCK_FREE) || has_state(block, BLOCK_QUICK))
        libc_abort("freed %p twice", memory);
    libc_abort("freed %p, which malloc did not return or an overrun has spoilt", memory);
}

static inline struct block *block_in_use(const struct arena *arena, void *memory)
{
    struct block *block = (struct block *)memory - 1;
    if ((uint64_t)memory % ARENA_ALIGNMENT || block < arena->start || block >= arena->top ||
        !has_state(block, BLOCK_USED))
        refuse_pointer(arena, memory);
    return block;
}

void arena_free(struct arena *arena, void *memory)
{
    struct block *block = block_in_use(arena, memory);
    if (block->units >= ARENA_QUICK_LISTS) {
        release(arena, block);
        return;
    }
    block->checksum = checksum_for(block, BLOCK_QUICK);
    links_of(block)->next = arena->quick[block->units];
    arena->quick[block->units] = block;
}

size_t arena_usable_size(const struct arena *arena, void *memory)
{
    return (block_in_use(arena, memory)->units - 1) * sizeof(struct block);
}

bool arena_resize_in_place(struct arena *arena, void *memory, size_t size)
{
    struct block *block = block_in_use(arena, memory);
    if (size > MAX_REQUEST)
        return false;
    uint32_t units = units_for(size);
    struct block *next = block + block->units;
    if (units > block->units && next == arena->top) {
        if (!make_room_at_top(arena, units - block->units))
            return false;
        arena->top = block + units;
        block->units = units;
    } else if (units > block->units) {
        if (!has_state(next, BLOCK_FREE) || block->units + next->units < units)
            return false;
        take_from_bin(arena, next);
        block->units += next->units;
    }
    trim(arena, block, units);
    return true;
}

void arena_open(struct arena *arena, uint32_t number)
{
    arena->start = arena->top = arena->end = (struct block *)(ARENA_AREA + number * ARENA_SPACING);
}

void arena_close(struct arena *arena)
{
    paging_unmap((uint64_t)arena->start, (uint64_t)arena->end - (uint64_t)arena->start);
}
