#include "profiler/host/plugin/compare.h"

#include <glib.h>

#include "profiler/host/plugin/cpu_state.h"

enum {
    INT3 = 0xCC,
    MOST_BREAKPOINTS = 32 /* in a page */
};

struct likeness compare_bytes(const struct code_place *place, uint64_t address,
                              struct prof_bytes running, enum code_mark least)
{
    const struct tape_image *image = &tape->images[place->image];
    const uint8_t *code = tape_at(tape, image->code), *marks = tape_at(tape, image->marks);
    uint64_t skipped = place_holds(place, address) ? 0 : place->start - address;
    uint64_t offset = address + skipped - place->start;
    size_t count = MIN(running.size - MIN(skipped, running.size), image->size - offset);
    struct likeness sum = {0};
    size_t breakpoints = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_known = marks[offset + i] >= least;
        bool differs = is_known && code[offset + i] != running.start[skipped + i];
        sum.compared += is_known;
        sum.differing += differs;
        breakpoints += differs && running.start[skipped + i] == INT3;
    }
    if (breakpoints <= MOST_BREAKPOINTS)
        sum.differing -= breakpoints;
    return sum;
}

bool is_ruled_out(const struct code_place *place, uint64_t address, struct prof_bytes running)
{
    const struct tape_image *image = &tape->images[place->image];
    const uint8_t *code = tape_at(tape, image->code), *marks = tape_at(tape, image->marks);
    uint64_t offset = address - place->start;
    for (size_t i = 0; i < running.size && offset + i < image->size; i++)
        if (code[offset + i] != running.start[i] && marks[offset + i] >= MARK_SECTION &&
            running.start[i] != INT3)
            return true;
    return false;
}

struct likeness compare_memory(unsigned cpu, const struct code_place *place, uint64_t address,
                               uint64_t size, enum code_mark least)
{
    struct likeness sum = {0};
    for (uint64_t piece; size; address += piece, size -= piece) {
        piece = MIN(size, PAGE_SIZE - address % PAGE_SIZE);
        const uint8_t *bytes = guest_read_page(cpu, address);
        struct likeness part =
            compare_bytes(place, address, (struct prof_bytes){bytes, bytes ? piece : 0}, least);
        sum.compared += part.compared;
        sum.differing += part.differing;
    }
    return sum;
}

struct likeness compare_page(unsigned cpu, const struct code_place *place, uint64_t address,
                             enum code_mark least)
{
    return compare_memory(cpu, place, address - address % PAGE_SIZE, PAGE_SIZE, least);
}

struct likeness compare_image(unsigned cpu, const struct code_place *place)
{
    uint32_t size = tape->images[place->image].size;
    struct likeness sum = compare_memory(cpu, place, place->start, size, MARK_FUNCTION);
    return sum.compared ? sum : compare_memory(cpu, place, place->start, size, MARK_SECTION);
}
