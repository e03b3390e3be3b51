/* A block is too short to tell a program by, and a boot loader may run just where the kernel will.
 * So the page around the block is compared, and the two rings have different rules:
 *
 * - User programs share their addresses and much of their code, but do not change it. One is named
 *   only if all of its code that is mapped is the same, and if no other's is.
 * - A kernel may patch itself, and keep data among its code. It is found by a page that is nearly
 *   the same. A function that differs already then, and later runs, shows that the file is stale.
 *
 * Where QEMU shows no memory, the block is all that there is to compare. */
#include "profiler/host/plugin/images.h"

#include <glib.h>

#include "profiler/host/plugin/guest.h"
#include "profiler/image/build/decode.h"
#include "profiler/image/format.h"

enum {
    MAX_PLACEMENTS = 256,
    CACHED_VERDICTS = 4096,
    DIFFERING_ONE_IN = 4, /* bytes at most, in code that is nearly the same */
    LEAST_FLOATING_BYTES = 16,
    LONGEST_CALL = 7,
    INT3 = 0xCC,
    LONG_MODE_ACTIVE = 1 << 10, /* in EFER */
    RING_MASK = 3,
    BOOT_SECTOR = 0x7C00,
    ROM_START = 0xC0000,
    ROM_END = 0x100000
};

#define UPPER_HALF ((uint64_t)1 << 63)

struct tape *tape;

/* An image that runs in ring 0. */
struct placement {
    uint32_t image;
    uint64_t start;
    bool *was_intact; /* by symbol, when it was found */
};

static GQueue placements; /* the one that last ran new code comes first */
static bool has_left_firmware, has_left_boot;

struct likeness {
    size_t compared, differing;
};

/* ---- Comparing ---- */

static void compare(struct likeness *sum, const struct code_place *place, uint64_t address,
                    struct prof_bytes running, enum code_mark least)
{
    const struct tape_image *image = &tape->images[place->image];
    const uint8_t *code = tape_at(tape, image->code), *marks = tape_at(tape, image->marks);
    uint64_t skipped = address - place->start < image->size ? 0 : place->start - address;
    uint64_t offset = address + skipped - place->start;
    size_t count = MIN(running.size - MIN(skipped, running.size), image->size - offset);
    size_t compared = 0, differing = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_known = marks[offset + i] >= least;
        compared += is_known;
        differing += is_known & (code[offset + i] != running.start[skipped + i]);
    }
    sum->compared += compared;
    sum->differing += differing;
}

static bool is_same(const struct code_place *place, uint64_t address, struct prof_bytes running)
{
    struct likeness sum = {0};
    compare(&sum, place, address, running, MARK_SECTION);
    return sum.compared && !sum.differing;
}

static bool is_nearly_same(struct likeness sum)
{
    return sum.differing * DIFFERING_ONE_IN <= sum.compared;
}

/* Pages that are not mapped are left out. */
static struct likeness compare_memory(unsigned cpu, const struct code_place *place,
                                      uint64_t address, uint64_t size, enum code_mark least)
{
    struct likeness sum = {0};
    for (uint64_t piece; size; address += piece, size -= piece) {
        piece = MIN(size, PAGE_SIZE - address % PAGE_SIZE);
        const uint8_t *bytes = guest_read_page(cpu, address);
        if (bytes)
            compare(&sum, place, address, (struct prof_bytes){bytes, piece}, least);
    }
    return sum;
}

static struct likeness compare_page(unsigned cpu, const struct code_place *place, uint64_t address,
                                    enum code_mark least)
{
    return compare_memory(cpu, place, address - address % PAGE_SIZE, PAGE_SIZE, least);
}

static struct likeness compare_image(unsigned cpu, const struct code_place *place)
{
    return compare_memory(cpu, place, place->start, tape->images[place->image].size, MARK_SECTION);
}

/* Moves on to the next image and start that would put code at the address. Begin with NO_IMAGE. */
static bool next_candidate(struct code_place *place, uint64_t address)
{
    if (place->image != NO_IMAGE && tape->images[place->image].floats) {
        place->start -= PAGE_SIZE;
        if (images_hold(place, address))
            return true;
    }
    while (++place->image < tape->image_count) {
        const struct tape_image *image = &tape->images[place->image];
        place->start =
            image->floats ? address - (address - image->start) % PAGE_SIZE : image->start;
        if (images_hold(place, address))
            return true;
    }
    place->image = NO_IMAGE;
    return false;
}

/* ---- Ring 3 ---- */

/* Of those that would hold `address`. `code` is a copy of what runs at `code_address`. */
static struct code_place find_only_program(unsigned cpu, uint64_t address, struct prof_bytes code,
                                           uint64_t code_address)
{
    struct code_place none = {NO_IMAGE, SLOT_USER, 0, true, true}, found = none, place = none;
    while (next_candidate(&place, address)) {
        if (!is_same(&place, code_address, code) || compare_image(cpu, &place).differing)
            continue;
        if (found.image != NO_IMAGE)
            return none;
        found = place;
    }
    return found;
}

/* Comparing whole programs is slow, so the verdict on a page is kept while that is unchanged. */
static struct code_place locate_user_code(unsigned cpu, uint64_t address)
{
    static struct verdict {
        uint64_t key;
        struct code_place place;
    } verdicts[CACHED_VERDICTS];
    static uint64_t words[PAGE_SIZE / sizeof(uint64_t)];

    uint64_t page = address - address % PAGE_SIZE;
    const uint8_t *bytes = guest_read_page(cpu, page);
    if (!bytes)
        return (struct code_place){NO_IMAGE, SLOT_USER, 0, true, true};
    memcpy(words, bytes, sizeof words);
    uint64_t key = guest_address_space(cpu) * 0x9E3779B97F4A7C15U + page;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        key = ((key << 23 | key >> 41) ^ words[i]) * 0x9E3779B97F4A7C15U;

    struct verdict *verdict = &verdicts[(key >> 32) % CACHED_VERDICTS];
    if (verdict->key != key ||
        (verdict->place.image != NO_IMAGE && !images_hold(&verdict->place, address)))
        *verdict = (struct verdict){
            key,
            find_only_program(cpu, address,
                              (struct prof_bytes){(const uint8_t *)words, sizeof words}, page)};
    return verdict->place;
}

/* ---- Ring 0 ---- */

static uint32_t symbol_index_at(const struct code_place *place, uint64_t address)
{
    const struct prof_tables *tables = images_tables(place->image);
    const struct prof_stored_symbol *symbols = prof_tables_at(tables, tables->symbols.offset);
    uint32_t offset = (uint32_t)(address - place->start);
    uint32_t rank = prof_count_starts(symbols, tables->symbols.count, sizeof *symbols, offset);
    return rank && offset - symbols[rank - 1].start < symbols[rank - 1].size ? rank - 1
                                                                             : UINT32_MAX;
}

static void add_placement(unsigned cpu, const struct code_place *place)
{
    const struct prof_tables *tables = images_tables(place->image);
    struct placement *placement = g_new(struct placement, 1);
    *placement = (struct placement){place->image, place->start, g_new(bool, tables->symbols.count)};
    for (uint32_t i = 0; i < tables->symbols.count; i++) {
        struct prof_symbol symbol = prof_tables_symbol(tables, i);
        struct likeness sum =
            compare_memory(cpu, place, place->start + symbol.start, symbol.size, MARK_SECTION);
        placement->was_intact[i] = sum.compared && !sum.differing;
    }
    g_queue_push_head(&placements, placement);
    if (placements.length > MAX_PLACEMENTS) {
        placement = g_queue_pop_tail(&placements);
        g_free(placement->was_intact);
        g_free(placement);
    }
}

/* Whether code in the range of an image that was found earlier is still that image's. */
static bool is_still_there(unsigned cpu, const struct placement *placement,
                           const struct code_place *place, uint64_t address, struct prof_bytes code)
{
    struct tape_image *image = &tape->images[place->image];
    struct likeness own = {0};
    compare(&own, place, address, code, MARK_SECTION);
    if (!own.differing && !image->floats)
        return own.compared > 0;
    bool has_page = is_nearly_same(compare_page(cpu, place, address, MARK_FUNCTION));
    uint32_t symbol = symbol_index_at(place, address);
    if (!own.differing || symbol == UINT32_MAX)
        return has_page && !own.differing;
    /* A module may have made way for another. */
    if (!placement->was_intact[symbol] && (has_page || !image->floats))
        image->stale_address = address;
    bool is_breakpoint = own.differing == 1 && code.start[code.size - 1] == INT3;
    if (has_page && !is_breakpoint && !image->patched_address)
        image->patched_address = address;
    return has_page;
}

static bool is_new_placement(unsigned cpu, const struct code_place *place, uint64_t address,
                             struct prof_bytes code)
{
    if (!is_same(place, address, code) ||
        !is_nearly_same(compare_page(cpu, place, address, MARK_SECTION)))
        return false;
    if (!tape->images[place->image].floats)
        return true;
    /* Of all the places that are tried, one will fit a few bytes by chance. */
    return tape->lacks_registers ? code.size >= LEAST_FLOATING_BYTES
                                 : is_nearly_same(compare_image(cpu, place));
}

static bool locate_kernel_code(unsigned cpu, struct code_place *place, uint64_t address,
                               struct prof_bytes code)
{
    for (GList *link = placements.head; link; link = link->next) {
        const struct placement *placement = link->data;
        place->image = placement->image;
        place->start = placement->start;
        if (images_hold(place, address) && is_still_there(cpu, placement, place, address, code)) {
            g_queue_unlink(&placements, link);
            g_queue_push_head_link(&placements, link);
            return true;
        }
    }
    for (place->image = NO_IMAGE; next_candidate(place, address);) {
        if ((place->is_long_mode || !tape->images[place->image].floats) &&
            is_new_placement(cpu, place, address, code)) {
            add_placement(cpu, place);
            return true;
        }
    }
    return false;
}

/* No firmware or boot loader runs in the upper half, so other code there is another build. */
static void note_other_code(const struct code_place *other, uint64_t address)
{
    for (struct code_place place = {.image = NO_IMAGE}; next_candidate(&place, address);) {
        struct tape_image *image = &tape->images[place.image];
        if (image->floats || symbol_index_at(&place, address) == UINT32_MAX)
            continue;
        image->met_other_user_code |= other->is_user;
        image->met_other_kernel_code |= !other->is_user;
        if (!other->is_user && address >= UPPER_HALF && !image->has_run)
            image->stale_address = address;
    }
}

static uint32_t group_of(const struct code_place *place, uint64_t address)
{
    has_left_firmware |= address == BOOT_SECTOR || address == tape->entry || has_left_boot;
    if (place->is_user)
        return SLOT_USER;
    if (!has_left_firmware || (address >= ROM_START && address < ROM_END) ||
        (!place->is_long_mode && address == RESET_VECTOR))
        return SLOT_FIRMWARE;
    /* Further CPUs start in low memory, and the kernel may run its first steps unmapped. */
    return has_left_boot && place->is_long_mode && address >= ROM_END ? SLOT_UNNAMED : SLOT_BOOT;
}

/* Without registers the ring is unknown, so any fixed image but the first is taken for a program.
 */
static bool may_be_user_code(uint64_t address)
{
    bool may_be = false;
    for (struct code_place place = {.image = NO_IMAGE}; next_candidate(&place, address);)
        may_be |= place.image > 0 && !tape->images[place.image].floats;
    return may_be;
}

struct code_place images_locate(unsigned cpu, uint64_t address, struct prof_bytes code)
{
    struct code_place place = {.image = NO_IMAGE};
    place.is_long_mode =
        tape->lacks_registers || (guest_register(cpu, GUEST_EFER) & LONG_MODE_ACTIVE);
    place.is_user = place.is_long_mode && (guest_register(cpu, GUEST_CS) & RING_MASK) == RING_MASK;
    if (place.is_user)
        place = locate_user_code(cpu, address);
    else if (tape->lacks_registers && may_be_user_code(address))
        place = find_only_program(cpu, address, code, address);
    else
        locate_kernel_code(cpu, &place, address, code);

    if (place.image != NO_IMAGE)
        tape->images[place.image].has_run = has_left_boot = true;
    else if (place.is_long_mode)
        note_other_code(&place, address);
    place.group = group_of(&place, address);
    return place;
}

struct code_place images_locate_caller(unsigned cpu, uint64_t address, bool is_user)
{
    if (is_user)
        return locate_user_code(cpu, address);
    struct code_place place = {NO_IMAGE, SLOT_UNNAMED, 0, true, false};
    for (const GList *link = placements.head; link; link = link->next) {
        const struct placement *placement = link->data;
        struct code_place held = {placement->image, SLOT_UNNAMED, placement->start, true, false};
        if (images_hold(&held, address))
            return held;
    }
    return place;
}

/* ---- Lookups ---- */

bool images_hold(const struct code_place *place, uint64_t address)
{
    return place->image != NO_IMAGE && address - place->start < tape->images[place->image].size;
}

bool images_symbol_at(const struct code_place *place, uint64_t address, struct prof_symbol *symbol)
{
    return images_hold(place, address) &&
           prof_tables_find_symbol(images_tables(place->image), (uint32_t)(address - place->start),
                                   symbol);
}

uint32_t images_slot_at(const struct code_place *place, uint64_t address)
{
    uint32_t symbol = images_hold(place, address) ? symbol_index_at(place, address) : UINT32_MAX;
    return symbol == UINT32_MAX ? place->group : tape->images[place->image].first_slot + symbol;
}

struct prof_rule images_rule_at(const struct code_place *place, uint64_t address)
{
    return prof_tables_find_rule(images_tables(place->image), (uint32_t)(address - place->start));
}

bool images_has_call_before(const struct code_place *place, uint64_t address)
{
    uint32_t end = (uint32_t)(address - place->start);
    struct prof_bytes code = {tape_at(tape, tape->images[place->image].code), end};
    for (uint32_t size = 2; size <= MIN(LONGEST_CALL, end); size++) {
        struct prof_instruction instruction = prof_decode(code, end - size);
        if (instruction.effect == PROF_EFFECT_CALL && instruction.size == size)
            return true;
    }
    return false;
}
