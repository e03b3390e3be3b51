/* A block is too short to tell an image by, and a boot loader may run just where the kernel will.
 * So the page around the block is compared, by one of two rules:
 *
 * - The kernel may patch itself, keep data among its code, and run at a second address as it
 * starts. It is found by a page that is nearly the same. A function that differs already then, and
 * later runs, shows that the file is stale.
 * - Programs and modules come and go at the same addresses, and share much of their code. One is
 *   named only if all of it that is mapped is the same, and if no other is.
 *
 * Where QEMU shows no memory, the block is all that there is to compare. */
#include "profiler/host/plugin/place.h"

#include <glib.h>

#include "profiler/host/plugin/compare.h"
#include "profiler/host/plugin/cpu_state.h"
#include "profiler/image/build/decode.h"
#include "profiler/image/format.h"

enum {
    KERNEL_IMAGE = 0,
    MAX_KERNEL_ADDRESSES = 8,
    CACHED_VERDICTS = 4096,
    LEAST_FLOATING_BYTES = 16, /* fewer would fit by chance, in one of all the places tried */
    LONGEST_CALL = 7,
    LONG_MODE_ACTIVE = 1 << 10, /* in EFER */
    BOOT_SECTOR = 0x7C00,
    ROM_START = 0xC0000,
    ROM_END = 0x100000
};

#define UPPER_HALF ((uint64_t)1 << 63)

struct tape *tape;

/* Where the kernel has been found. */
static struct kernel_address {
    uint64_t start;
    bool *did_differ; /* by symbol, at that time */
} kernel_addresses[MAX_KERNEL_ADDRESSES];
static size_t kernel_address_count;

static bool has_left_firmware, has_left_boot;

static uint32_t symbol_index_at(const struct code_place *place, uint64_t address)
{
    const struct prof_tables *tables = tables_of_image(place->image);
    const struct prof_stored_symbol *symbols = prof_tables_at(tables, tables->symbols.offset);
    uint32_t offset = (uint32_t)(address - place->start);
    uint32_t rank = prof_count_starts(symbols, tables->symbols.count, sizeof *symbols, offset);
    return rank && offset - symbols[rank - 1].start < symbols[rank - 1].size ? rank - 1
                                                                             : UINT32_MAX;
}

/* The highest start at which an image that floats would hold the address. */
static uint64_t nearest_start(const struct tape_image *image, uint64_t address, uint64_t step)
{
    return address - (address - image->start) % step;
}

/* ---- The kernel ---- */

static void add_kernel_address(unsigned cpu, const struct code_place *place)
{
    const struct prof_tables *tables = tables_of_image(KERNEL_IMAGE);
    bool *did_differ = g_new(bool, tables->symbols.count);
    for (uint32_t i = 0; i < tables->symbols.count; i++) {
        struct prof_symbol symbol = prof_tables_symbol(tables, i);
        did_differ[i] =
            tape->lacks_registers ||
            compare_memory(cpu, place, place->start + symbol.start, symbol.size, MARK_SECTION)
                .differing;
    }
    kernel_addresses[kernel_address_count++] = (struct kernel_address){place->start, did_differ};
}

/* Whether code in the range where the kernel was found is still the kernel's. */
static bool is_still_kernel(unsigned cpu, const struct kernel_address *found,
                            const struct code_place *place, uint64_t address,
                            struct prof_bytes code)
{
    struct tape_image *image = &tape->images[KERNEL_IMAGE];
    struct likeness own = compare_bytes(place, address, code, MARK_SECTION);
    if (is_same(own) && place->start == image->start)
        return true;
    bool has_page = is_nearly_same(compare_page(cpu, place, address, MARK_FUNCTION));
    uint32_t symbol = symbol_index_at(place, address);
    if (!own.differing || symbol == UINT32_MAX)
        return has_page && is_same(own);
    if (found->did_differ[symbol])
        image->stale_address = address;
    if (has_page && !image->patched_address)
        image->patched_address = address;
    return has_page;
}

static bool is_new_kernel_address(unsigned cpu, const struct code_place *place, uint64_t address,
                                  struct prof_bytes code)
{
    const struct tape_image *image = &tape->images[KERNEL_IMAGE];
    if (kernel_address_count == MAX_KERNEL_ADDRESSES || !place_holds(place, address) ||
        is_ruled_out(place, address, code) ||
        !is_same(compare_bytes(place, address, code, MARK_SECTION)) ||
        !is_nearly_same(compare_page(cpu, place, address, MARK_SECTION)))
        return false;
    if (place->start == image->start && !image->floats)
        return true;
    return tape->lacks_registers ? image->floats && code.size >= LEAST_FLOATING_BYTES
                                 : place->is_long_mode && is_nearly_same(compare_image(cpu, place));
}

static bool find_kernel(unsigned cpu, struct code_place *place, uint64_t address,
                        struct prof_bytes code)
{
    const struct tape_image *image = &tape->images[KERNEL_IMAGE];
    place->image = KERNEL_IMAGE;
    for (size_t i = 0; i < kernel_address_count; i++) {
        place->start = kernel_addresses[i].start;
        if (place_holds(place, address) &&
            is_still_kernel(cpu, &kernel_addresses[i], place, address, code))
            return true;
    }
    place->start = image->start;
    bool is_found = is_new_kernel_address(cpu, place, address, code);
    for (uint64_t start = nearest_start(image, address, PAGE_SIZE);
         !is_found && address - start < image->size; start -= PAGE_SIZE) {
        place->start = start;
        is_found = is_new_kernel_address(cpu, place, address, code);
    }
    if (is_found)
        add_kernel_address(cpu, place);
    else
        place->image = NO_IMAGE;
    return is_found;
}

/* ---- Programs and modules ---- */

/* Moves on to the next image and start that would put code at the address. Begin with NO_IMAGE.
 * Below a page, the step is for objects alone. */
static bool next_candidate(struct code_place *place, uint64_t address, uint64_t step)
{
    if (place->image != NO_IMAGE && tape->images[place->image].floats) {
        place->start -= step;
        if (place_holds(place, address))
            return true;
    }
    while (++place->image < tape->image_count) {
        const struct tape_image *image = &tape->images[place->image];
        if (step < PAGE_SIZE && (!image->is_object || image->size < LEAST_FLOATING_BYTES))
            continue;
        place->start = image->floats ? nearest_start(image, address, step) : image->start;
        if (place_holds(place, address))
            return true;
    }
    place->image = NO_IMAGE;
    return false;
}

/* With no memory to compare, an image that floats stays where a long block last showed it to be. */
static bool is_told_by_block(const struct code_place *place, size_t size)
{
    static uint64_t *last_starts;
    if (!last_starts)
        last_starts = g_new0(uint64_t, tape->image_count);
    if (size >= LEAST_FLOATING_BYTES)
        last_starts[place->image] = place->start;
    return !tape->images[place->image].floats || last_starts[place->image] == place->start;
}

/* Of those that would hold `address`. `code` is a copy of what runs at `code_address`. */
static void find_only_program(unsigned cpu, struct code_place *found, uint64_t address,
                              struct prof_bytes code, uint64_t code_address, uint64_t step)
{
    size_t count = 0, skipped = address - code_address;
    struct prof_bytes ahead = {code.start + skipped, code.size - skipped};
    for (struct code_place place = *found; next_candidate(&place, address, step);) {
        if ((place.image == KERNEL_IMAGE && !place.is_user) ||
            is_ruled_out(&place, address, ahead) ||
            !is_same(compare_bytes(&place, code_address, code, MARK_SECTION)) ||
            (tape->lacks_registers ? !is_told_by_block(&place, code.size)
                                   : compare_image(cpu, &place).differing))
            continue;
        *found = place;
        count++;
    }
    if (count != 1)
        found->image = NO_IMAGE;
}

/* Comparing whole programs is slow, so the verdict on a page is kept while that is unchanged.
 * A module may share its page with other code, so there a miss holds for one address alone. */
static void find_program(unsigned cpu, struct code_place *place, uint64_t address)
{
    static struct verdict {
        uint64_t key, address;
        struct code_place place;
    } verdicts[CACHED_VERDICTS];
    static uint64_t words[PAGE_SIZE / sizeof(uint64_t)];

    uint64_t page = address - address % PAGE_SIZE;
    const uint8_t *bytes = guest_read_page(cpu, page);
    if (!bytes)
        return;
    memcpy(words, bytes, sizeof words);
    uint64_t key = guest_address_space(cpu) * HASH_FACTOR + page + place->is_user;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        key = ((key << 23 | key >> 41) ^ words[i]) * HASH_FACTOR;

    bool may_be_module = has_left_boot && !place->is_user;
    struct verdict *verdict = &verdicts[(key >> 32) % CACHED_VERDICTS];
    if (verdict->key != key ||
        (verdict->place.image == NO_IMAGE ? may_be_module && verdict->address != address
                                          : !place_holds(&verdict->place, address))) {
        struct prof_bytes code = {(const uint8_t *)words, sizeof words};
        find_only_program(cpu, place, address, code, page, PAGE_SIZE);
        if (place->image == NO_IMAGE && may_be_module)
            find_only_program(cpu, place, address, code, page, sizeof(uint64_t));
        *verdict = (struct verdict){key, address, *place};
    }
    *place = verdict->place;
}

/* ---- Any code ---- */

/* No firmware or boot loader runs in the upper half, so other code there is another build. */
static void note_other_code(const struct code_place *other, uint64_t address)
{
    for (uint32_t i = 0; i < tape->image_count; i++) {
        struct tape_image *image = &tape->images[i];
        struct code_place place = {.image = i, .start = image->start};
        if (image->floats || place_slot_at(&place, address) < GROUP_SLOTS)
            continue;
        image->met_other_user_code |= other->is_user;
        image->met_other_kernel_code |= !other->is_user;
        if (i == KERNEL_IMAGE && !other->is_user && address >= UPPER_HALF && !image->has_run)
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

struct code_place place_of_block(unsigned cpu, uint64_t address, struct prof_bytes code)
{
    struct code_place place = {.image = NO_IMAGE};
    place.is_long_mode =
        tape->lacks_registers || (guest_register(cpu, GUEST_EFER) & LONG_MODE_ACTIVE);
    place.is_user = place.is_long_mode && is_user_selector(guest_register(cpu, GUEST_CS));
    bool is_kernel = !place.is_user && find_kernel(cpu, &place, address, code);
    if (!is_kernel && tape->lacks_registers && has_left_boot)
        find_only_program(cpu, &place, address, code, address, PAGE_SIZE);
    else if (!is_kernel && place.is_long_mode)
        find_program(cpu, &place, address);

    if (place.image != NO_IMAGE)
        tape->images[place.image].has_run = has_left_boot = true;
    else if (place.is_long_mode)
        note_other_code(&place, address);
    place.group = group_of(&place, address);
    return place;
}

struct code_place place_of_caller(unsigned cpu, uint64_t address, bool is_user)
{
    struct code_place place = {.is_long_mode = true, .is_user = is_user};
    bool is_kernel = false;
    for (size_t i = 0; !is_user && !is_kernel && i < kernel_address_count; i++) {
        place.start = kernel_addresses[i].start;
        is_kernel = place_holds(&place, address);
    }
    place.image = is_kernel ? KERNEL_IMAGE : NO_IMAGE;
    if (!is_kernel)
        find_program(cpu, &place, address);
    place.group = is_user ? SLOT_USER : SLOT_UNNAMED;
    return place;
}

/* ---- Lookups ---- */

bool place_holds(const struct code_place *place, uint64_t address)
{
    return place->image != NO_IMAGE && address - place->start < tape->images[place->image].size;
}

bool place_symbol_at(const struct code_place *place, uint64_t address, struct prof_symbol *symbol)
{
    return place_holds(place, address) &&
           prof_tables_find_symbol(tables_of_image(place->image),
                                   (uint32_t)(address - place->start), symbol);
}

uint32_t place_slot_at(const struct code_place *place, uint64_t address)
{
    uint32_t symbol = place_holds(place, address) ? symbol_index_at(place, address) : UINT32_MAX;
    return symbol == UINT32_MAX ? place->group : tape->images[place->image].first_slot + symbol;
}

struct prof_rule place_rule_at(const struct code_place *place, uint64_t address)
{
    return prof_tables_find_rule(tables_of_image(place->image), (uint32_t)(address - place->start));
}

bool place_has_call_before(const struct code_place *place, uint64_t address)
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
