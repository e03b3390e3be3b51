/* The pass over the samples that fills a tally. */
#include "profiler/base/config.h"
#include "profiler/profile/cursor.h"
#include "profiler/profile/label.h"
#include "profiler/profile/weights.h"

#define PROF_HEX_NAME_SIZE sizeof "0x0123456789ABCDEF"

static const char *name_without_symbol(const struct prof_tally *tally, uint64_t address)
{
    const struct prof_tag *tag = PROF_WITH_WAITS ? prof_tag_at(tally->profile, address) : NULL;
    if (PROF_WITH_WAITS && tag)
        return prof_name_of_tag(tally->arena, tag);
    if (PROF_WITH_USER_CODE && address == PROF_ADDRESS_GAP)
        return "[lost frames]";
    if (address == PROF_ADDRESS_IDLE)
        return "idle";
    if (address == PROF_ADDRESS_USER)
        return "[user]";
    if (PROF_WITH_RECORDINGS && address >= PROF_ADDRESS_FIRMWARE && address <= PROF_ADDRESS_UNNAMED)
        return address == PROF_ADDRESS_FIRMWARE ? PROF_FIRMWARE
               : address == PROF_ADDRESS_BOOT   ? PROF_BOOT_CODE
                                                : PROF_NO_SYMBOL;
    char *name = prof_alloc(tally->arena, 1, PROF_HEX_NAME_SIZE);
    return name ? prof_format_string(name, PROF_HEX_NAME_SIZE, "0x%016lX", address) : NULL;
}

/* The function of that name and number in the place's image; with no name, the bare address. */
static struct prof_function *function_for(struct prof_tally *tally, const struct prof_place *place,
                                          const char *name, uint32_t number)
{
    uint64_t key = place->address;
    if (place->image)
        key = prof_image_address(place->image->index,
                                 name ? PROF_FUNCTION_KEY + number : place->offset);
    struct prof_function *function = prof_hash_get(&tally->function_hash, key, sizeof *function);
    if (!function || function->name)
        return function;

    function->next = tally->functions;
    tally->functions = function;
    function->index = tally->function_hash.count - 1;
    function->image = place->image;
    function->name = name ? name : name_without_symbol(tally, place->address);
    if (key == PROF_ADDRESS_IDLE)
        tally->idle_function = function;
    return function->name ? function : NULL;
}

/* Fills in a place's frames, from the innermost inlined function out to the symbol. */
static bool add_frames(struct prof_tally *tally, const struct prof_place *place,
                       struct prof_frame *frame)
{
    const struct prof_symbol *symbol = &place->symbol;
    uint32_t call = 0;
    if (PROF_SHOWS_INLINED && symbol->name && !tally->filter->by_symbol)
        call = prof_tables_find_inlined_call(place->image->tables, place->instruction);

    struct prof_inlined_call inlined;
    for (uint32_t depth = 0; call; call = inlined.outer) {
        inlined = prof_tables_inlined_call(place->image->tables, call);
        if (tally->filter->shows_inlined &&
            !tally->filter->shows_inlined(tally->filter, inlined.name))
            continue;
        frame->index = tally->frame_count++;
        frame->function = function_for(tally, place, inlined.name, inlined.function);
        frame->outer = prof_alloc(tally->arena, 1, sizeof *frame);
        if (!frame->function || !frame->outer)
            return false;
        frame->function->is_inlined = true;
        frame = frame->outer;
        frame->inlined_call = call;
        tally->most_inlined = (uint32_t)prof_max(tally->most_inlined, ++depth);
    }
    frame->index = tally->frame_count++;
    frame->function = symbol->name
                          ? function_for(tally, place, symbol->function_name, symbol->function)
                          : function_for(tally, place, NULL, 0);
    return frame->function != NULL;
}

/* An address may be met both as a return address and as an interrupted one. */
static struct prof_location *row_at_address(const struct prof_tally *tally, uint64_t address,
                                            const struct prof_function *function)
{
    for (uint64_t flip = 0; flip <= PROF_PC_INTERRUPTED; flip += PROF_PC_INTERRUPTED) {
        const struct prof_location *twin = prof_location_of(tally, address ^ flip);
        if (twin && twin->row && twin->frame.function == function)
            return twin->row;
    }
    return NULL;
}

/* And an image may have run at several addresses. */
static struct prof_location *row_at_place(const struct prof_tally *tally,
                                          const struct prof_place *place,
                                          const struct prof_function *function)
{
    if (!place->image)
        return row_at_address(tally, place->address, function);

    struct prof_location *row =
        row_at_address(tally, prof_image_address(place->image->index, place->offset), function);
    for (const struct prof_mapping *at = tally->profile->map.mappings; at && !row; at = at->next) {
        if (at->image == place->image)
            row = row_at_address(tally, at->start + place->offset, function);
    }
    return row;
}

static PROF_NOINLINE struct prof_location *add_location(struct prof_tally *tally, uint64_t pc)
{
    struct prof_place place;
    prof_locate(&tally->profile->map, pc, &place);
    struct prof_location *location = prof_hash_add(&tally->location_hash, pc, sizeof *location);
    if (!location || !add_frames(tally, &place, &location->frame))
        return NULL;
    location->next = tally->locations;
    tally->locations = location;
    struct prof_location *row = row_at_place(tally, &place, location->frame.function);
    location->row = row ? row : location;
    if (PROF_WITH_USER_CODE && place.address == PROF_ADDRESS_USER)
        location->row = tally->user_row = tally->user_row ? tally->user_row : location;
    return location;
}

PROF_INLINE struct prof_location *location_for(struct prof_tally *tally, uint64_t pc)
{
    struct prof_location *location = prof_location_of(tally, pc);
    return PROF_LIKELY(location) ? location : add_location(tally, pc);
}

static bool count_whole_stack(struct prof_tally *tally, const struct prof_sample *sample,
                              uint64_t weight)
{
    for (uint32_t i = 0, count = prof_sample_pc_count(sample); i < count; i++) {
        struct prof_location *location = location_for(tally, sample->pcs[i]);
        if (!location)
            return false;
        prof_add_once(&location->row->row_total, sample, weight);
        for (const struct prof_frame *frame = &location->frame; frame; frame = frame->outer)
            prof_add_once(&frame->function->total, sample, weight);
    }
    tally->too_deep += prof_sample_end(sample) == PROF_STACK_TOO_DEEP ? weight : 0;
    tally->lost += prof_sample_end(sample) == PROF_STACK_LOST ? weight : 0;
    return true;
}

/* What follows from the sums by location and by task. At depth 0 that is everything. */
static void sum_counts(struct prof_tally *tally)
{
    bool has_callers = tally->profile->depth > 0;
    for (struct prof_location *at = tally->locations; at; at = at->next) {
        at->frame.function->self += at->self;
        if (!has_callers) {
            at->row->row_total.weight += at->self;
            at->frame.function->total.weight += at->self;
        }
    }
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++) {
        struct prof_cpu_tally *counts = &tally->cpus[cpu];
        for (uint32_t task = 0; counts->cpu && task < counts->cpu->task_capacity; task++)
            counts->weight += counts->tasks[task].weight;
        tally->weight += counts->weight;
    }
    tally->idle = tally->idle_function ? tally->idle_function->self : 0;
    tally->busy = tally->weight - tally->idle;
    if (!has_callers) {
        const struct prof_function *user = prof_hash_find(&tally->function_hash, PROF_ADDRESS_USER);
        tally->too_deep = tally->busy - (user ? user->self : 0);
    }
}

/* Marks the functions whose name alone would not tell them apart. */
static bool mark_shared_names(struct prof_tally *tally)
{
    struct name_entry {
        struct prof_hash_entry entry;
        struct prof_function *latest;
    };
    const struct prof_image *images = tally->profile->map.images;
    if (!images || !images->next)
        return true;

    size_t mark = prof_arena_mark(tally->arena);
    struct prof_hash names;
    if (!prof_hash_init(&names, tally->arena))
        return false;
    for (struct prof_function *function = tally->functions; function; function = function->next) {
        if (!function->image)
            continue;
        struct name_entry *name =
            prof_hash_get(&names, prof_string_hash(function->name), sizeof *name);
        if (!name)
            return false;
        if (name->latest)
            name->latest->name_is_shared = function->name_is_shared = true;
        name->latest = function;
    }
    prof_arena_release(tally->arena, mark);
    return true;
}

#if PROF_SHOWS_INLINED
static bool prepare_labels(struct prof_tally *tally)
{
    tally->legend = prof_alloc(tally->arena, 1, sizeof *tally->legend);
    size_t mark = prof_arena_mark(tally->arena);
    struct prof_hash endings;
    if (!tally->legend || !prof_hash_init(&endings, tally->arena))
        return false;
    for (struct prof_function *function = tally->functions; function; function = function->next) {
        uint32_t number;
        if (prof_function_in_tables(function, &number) &&
            !prof_number_name(&endings, function->name, &function->number))
            return false;
    }
    prof_arena_release(tally->arena, mark);
    return true;
}
#endif

const struct prof_location *prof_add_location(struct prof_tally *tally, uint64_t pc)
{
    return location_for(tally, pc);
}

bool prof_name_functions(struct prof_tally *tally)
{
#if PROF_SHOWS_INLINED
    if (!prepare_labels(tally))
        return false;
#endif
    return mark_shared_names(tally);
}

bool prof_count_samples(struct prof_tally *tally)
{
    uint32_t depth = tally->profile->depth;
    if (!prof_hash_init(&tally->location_hash, tally->arena) ||
        !prof_hash_init(&tally->function_hash, tally->arena))
        return false;

    struct prof_cursor cursor;
    for (prof_cursor_start(&cursor, tally); prof_cursor_next(&cursor);) {
        uint64_t weight = prof_cursor_weight(&cursor);
        tally->samples += cursor.count;
        if (prof_is_weighted(tally))
            tally->events += prof_sample_weight(cursor.sample, depth)->events;
        tally->cpus[cursor.cpu].tasks[prof_sample_task(cursor.sample)].weight += weight;
        struct prof_location *leaf = location_for(tally, cursor.sample->pcs[0]);
        if (!leaf || (depth && !count_whole_stack(tally, cursor.sample, weight)))
            return false;
        leaf->self += weight;
    }
    sum_counts(tally);
    return prof_name_functions(tally);
}
