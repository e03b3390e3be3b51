#include "profiler/report/count.h"

#include "profiler/core/memory.h"
#include "profiler/core/print.h"
#include "profiler/report/cursor.h"
#include "profiler/report/place.h"
#include "profiler/sample/frame.h"

/* Sets a function's key apart from every offset of its image. */
#define PROF_FUNCTION_KEY ((uint64_t)1 << 32)
#define PROF_HEX_NAME_SIZE sizeof "0x0123456789ABCDEF"

static const char *name_without_symbol(uint64_t address)
{
    if (address == PROF_ADDRESS_IDLE)
        return "idle";
    if (address == PROF_ADDRESS_USER)
        return "[user]";
    char *name = prof_scratch(1, PROF_HEX_NAME_SIZE);
    return name ? prof_format_string(name, PROF_HEX_NAME_SIZE, "0x%016lX", address) : NULL;
}

static struct prof_function *function_at(struct prof_tally *tally, const struct prof_place *place)
{
    uint64_t key = place->address;
    if (place->symbol.name)
        key = prof_lasting_address(place->image->index, PROF_FUNCTION_KEY + place->symbol.function);
    else if (place->image)
        key = prof_lasting_address(place->image->index, place->offset);

    struct prof_function *function = prof_index_find(&tally->function_index, key);
    if (function)
        return function;
    function = prof_index_add(&tally->function_index, key, sizeof *function);
    if (!function)
        return NULL;
    function->next = tally->functions;
    tally->functions = function;
    function->index = tally->function_index.count - 1;
    function->image = place->image;
    function->name =
        place->symbol.name ? place->symbol.function_name : name_without_symbol(place->address);
    if (key == PROF_ADDRESS_IDLE)
        tally->idle_function = function;
    return function->name ? function : NULL;
}

/* An address may be met both as a return address and as an interrupted one. */
static struct prof_site *row_at_address(const struct prof_tally *tally, uint64_t address,
                                        const struct prof_function *function)
{
    for (uint64_t flip = 0; flip <= PROF_FRAME_INTERRUPTED; flip += PROF_FRAME_INTERRUPTED) {
        const struct prof_site *twin = prof_site_of(tally, address ^ flip);
        if (twin && twin->function == function)
            return twin->row;
    }
    return NULL;
}

/* And an image may have run at several addresses. */
static struct prof_site *row_at_place(const struct prof_tally *tally,
                                      const struct prof_place *place,
                                      const struct prof_function *function)
{
    if (!place->image)
        return row_at_address(tally, place->address, function);
    struct prof_site *row =
        row_at_address(tally, prof_lasting_address(place->image->index, place->offset), function);
    for (const struct prof_mapping *at = prof_mappings(); at && !row; at = at->next) {
        if (at->image == place->image)
            row = row_at_address(tally, at->start + place->offset, function);
    }
    return row;
}

static PROF_NOINLINE struct prof_site *add_site(struct prof_tally *tally, uint64_t frame)
{
    struct prof_place place;
    prof_locate(frame, &place);
    struct prof_function *function = function_at(tally, &place);
    if (!function)
        return NULL;
    struct prof_site *row = row_at_place(tally, &place, function);
    struct prof_site *site = prof_index_add(&tally->site_index, frame, sizeof *site);
    if (!site)
        return NULL;
    site->next = tally->sites;
    tally->sites = site;
    site->index = tally->site_index.count - 1;
    site->function = function;
    site->row = row ? row : site;
    return site;
}

PROF_INLINE struct prof_site *site_for_frame(struct prof_tally *tally, uint64_t frame)
{
    struct prof_site *site = prof_site_of(tally, frame);
    return PROF_LIKELY(site) ? site : add_site(tally, frame);
}

static bool count_whole_stack(struct prof_tally *tally, const uint64_t *slot, uint32_t sample)
{
    const uint64_t *frame = prof_sample_frames(slot);
    for (const uint64_t *end = frame + prof_sample_frame_count(slot); frame < end; frame++) {
        struct prof_site *site = site_for_frame(tally, *frame);
        if (!site)
            return false;
        prof_count_once(&site->row->row_total, sample);
        prof_count_once(&site->function->total, sample);
    }
    tally->too_deep += prof_sample_end(slot) == PROF_STACK_TOO_DEEP;
    tally->lost += prof_sample_end(slot) == PROF_STACK_LOST;
    return true;
}

/* What follows from the counts by site and by task. At depth 0 that is everything. */
static void sum_counts(struct prof_tally *tally)
{
    for (struct prof_site *site = tally->sites; site; site = site->next) {
        site->function->self += site->self;
        if (prof_session.depth == 0) {
            site->row->row_total.samples += site->self;
            site->function->total.samples += site->self;
        }
    }
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        struct prof_cpu_tally *counts = &tally->cpus[cpu];
        for (uint32_t row = 0; counts->recorder && row < counts->recorder->row_capacity; row++)
            counts->samples += counts->tasks[row].samples;
    }
    tally->idle = tally->idle_function ? tally->idle_function->self : 0;
    if (prof_session.depth == 0) {
        const struct prof_function *user =
            prof_index_find(&tally->function_index, PROF_ADDRESS_USER);
        tally->too_deep = tally->samples - tally->idle - (user ? user->self : 0);
    }
}

/* Marks the functions whose name alone would not tell them apart. */
static bool mark_shared_names(struct prof_tally *tally)
{
    struct name_entry {
        struct prof_entry entry;
        struct prof_function *first;
    };
    if (!prof_images() || !prof_images()->next)
        return true;
    size_t mark = prof_scratch_mark();
    struct prof_index names;
    if (!prof_index_init(&names, tally->function_index.count))
        return false;

    for (struct prof_function *function = tally->functions; function; function = function->next) {
        if (!function->image)
            continue;
        uint64_t key = prof_string_hash(function->name);
        struct name_entry *name = prof_index_find(&names, key);
        if (name)
            name->first->name_is_shared = function->name_is_shared = true;
        else if ((name = prof_index_add(&names, key, sizeof *name)) != NULL)
            name->first = function;
        else
            return false;
    }
    prof_scratch_release(mark);
    return true;
}

bool prof_count_samples(struct prof_tally *tally)
{
    /* Callers repeat far more than the interrupted addresses do. */
    uint64_t expected = (uint64_t)tally->looked_at * (1 + (prof_session.depth + 3) / 4);
    if (!prof_index_init(&tally->site_index, expected) ||
        !prof_index_init(&tally->function_index, expected / 2))
        return false;

    struct prof_cursor cursor;
    uint32_t samples = 0;
    bool has_callers = prof_session.depth > 0;
    for (prof_cursor_start(&cursor, tally); prof_cursor_next(&cursor);) {
        samples++;
        tally->cpus[cursor.cpu].tasks[prof_sample_task_row(cursor.slot)].samples++;
        struct prof_site *leaf = site_for_frame(tally, prof_sample_frames(cursor.slot)[0]);
        if (!leaf || (has_callers && !count_whole_stack(tally, cursor.slot, samples)))
            return false;
        leaf->self++;
    }
    tally->samples = samples;
    sum_counts(tally);
    return mark_shared_names(tally);
}
