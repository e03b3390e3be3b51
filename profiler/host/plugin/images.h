/* Which image's code runs at an address. Nothing in the guest tells, so the code is compared.
 * Hold the recorder's lock for images_locate and images_locate_caller. */
#ifndef PLUGIN_IMAGES_H
#define PLUGIN_IMAGES_H

#include "profiler/host/plugin/tape.h"
#include "profiler/image/elf.h"

extern struct tape *tape;

#define NO_IMAGE UINT32_MAX

struct code_place {
    uint32_t image;
    uint32_t group; /* the slot of code that has no symbol */
    uint64_t start; /* where the image's offset 0 runs */
    bool is_long_mode, is_user;
};

/* Of code that is about to run. An image that proves to be of another build gets a
 * `stale_address`. */
struct code_place images_locate(unsigned cpu, uint64_t address, struct prof_bytes code);

/* Of 64-bit code that has run. User code is looked for in the CPU's address space. */
struct code_place images_locate_caller(unsigned cpu, uint64_t address, bool is_user);

bool images_hold(const struct code_place *place, uint64_t address);
bool images_symbol_at(const struct code_place *place, uint64_t address, struct prof_symbol *symbol);
uint32_t images_slot_at(const struct code_place *place, uint64_t address);

/* These two need an address that the place holds. */
struct prof_rule images_rule_at(const struct code_place *place, uint64_t address);
bool images_has_call_before(const struct code_place *place, uint64_t address);

PROF_INLINE const struct prof_tables *images_tables(uint32_t image)
{
    return tape_at(tape, tape->images[image].tables);
}

#endif
