/* Which image's code runs at an address. Nothing in the guest tells, so the code is compared.
 * Hold the recorder's lock for place_of_block and place_of_caller. */
#ifndef PLUGIN_PLACE_H
#define PLUGIN_PLACE_H

#include "profiler/host/plugin/tape.h"
#include "profiler/image/elf.h"

extern struct tape *tape;

#define NO_IMAGE UINT32_MAX
#define HASH_FACTOR 0x9E3779B97F4A7C15U /* 2^64 over the golden ratio */

struct code_place {
    uint32_t image;
    uint32_t group; /* the slot of code that has no symbol */
    uint64_t start; /* where the image's offset 0 runs */
    bool is_long_mode, is_user;
};

/* Of code that is about to run. An image that proves to be of another build gets a
 * `stale_address`. */
struct code_place place_of_block(unsigned cpu, uint64_t address, struct prof_bytes code);

/* Of 64-bit code that has run. A program is looked for in the CPU's address space. */
struct code_place place_of_caller(unsigned cpu, uint64_t address, bool is_user);

bool place_holds(const struct code_place *place, uint64_t address);
bool place_symbol_at(const struct code_place *place, uint64_t address, struct prof_symbol *symbol);
uint32_t place_slot_at(const struct code_place *place, uint64_t address);

/* These two need an address that the place holds. */
struct prof_rule place_rule_at(const struct code_place *place, uint64_t address);
bool place_has_call_before(const struct code_place *place, uint64_t address);

PROF_INLINE const struct prof_tables *tables_of_image(uint32_t image)
{
    return tape_at(tape, tape->images[image].tables);
}

#endif
