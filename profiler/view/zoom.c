#include "profiler/view/zoom.h"

#define PROF_SLOT_BITS 7

/* The range at a level has 1 << bits bytes. */
static uint32_t zoom_range_bits(const struct prof_zoom *zoom, uint32_t level)
{
    uint32_t bits = PROF_SLOT_BITS;
    while (bits < 64 && (uint64_t)1 << bits < zoom->size)
        bits++;
    return (uint32_t)prof_sub_saturating(bits, (uint64_t)level * PROF_SLOT_BITS);
}

static void set_zoom_level(struct prof_zoom *zoom, uint32_t level)
{
    zoom->level = level;
    zoom->shift = zoom_range_bits(zoom, level + 1);
    zoom->slots = 1U << (zoom_range_bits(zoom, level) - zoom->shift);
}

uint64_t prof_zoom_slot_address(const struct prof_zoom *zoom, uint32_t slot)
{
    return zoom->origin + zoom->offset + ((uint64_t)slot << zoom->shift);
}

const char *prof_zoom_code_name(const struct prof_zoom *zoom)
{
    return zoom->image ? zoom->image->name : "unnamed code";
}

uint32_t prof_zoom_range_columns(const struct prof_zoom *zoom)
{
    bool is_wide = zoom->origin > UINT32_MAX || zoom->size > UINT32_MAX - zoom->origin;
    return is_wide ? 16 + 1 + 8 : 8 + 1 + 8;
}

void prof_put_zoom_range(struct prof_sink *out, const struct prof_zoom *zoom, uint32_t first,
                         uint32_t count)
{
    prof_put(out, "%0*lX-%08X", (int)prof_zoom_range_columns(zoom) - 9,
             prof_zoom_slot_address(zoom, first),
             (uint32_t)(prof_zoom_slot_address(zoom, first + count) - 1));
}

static bool location_is_in_code(const struct prof_location *location)
{
    uint64_t address = prof_pc_address(location->entry.key);
    return location->self && !prof_is_no_kernel_code(address);
}

uint32_t prof_zoom_slot_of(const struct prof_zoom *zoom, const struct prof_tally *tally,
                           const struct prof_location *location)
{
    if (!location_is_in_code(location) || location->frame.function->image != zoom->image)
        return PROF_NO_SLOT;
    struct prof_place place = prof_place_of(tally, location);
    uint64_t address = zoom->image ? zoom->origin + place.offset : place.address;
    uint64_t slot = (address - zoom->origin - zoom->offset) >> zoom->shift;
    return slot < zoom->slots ? (uint32_t)slot : PROF_NO_SLOT;
}

static uint64_t samples_in_image(const struct prof_tally *tally, const struct prof_image *image)
{
    uint64_t samples = 0;
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        if (at->image == image && !prof_is_no_kernel_code(at->entry.key))
            samples += at->self;
    }
    return samples;
}

static void span_unnamed_code(const struct prof_tally *tally, struct prof_zoom *zoom)
{
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (const struct prof_location *location = tally->locations; location;
         location = location->next) {
        if (location_is_in_code(location) && !location->frame.function->image) {
            lowest = prof_min(lowest, prof_pc_address(location->entry.key));
            highest = prof_max(highest, prof_pc_address(location->entry.key));
        }
    }
    zoom->origin = prof_min(lowest, highest) & ~(uint64_t)(PROF_SLOT_COUNT - 1);
    zoom->size = prof_min(highest - zoom->origin, UINT64_MAX - 1) + 1;
}

static enum prof_status fail_unknown_module(struct prof_sink *out, const struct prof_tally *tally,
                                            struct prof_text module)
{
    struct prof_nearest nearest = {.wanted = module, .starts_line = true};
    for (const struct prof_image *image = tally->profile->map.images; image; image = image->next)
        prof_nearest_offer(&nearest, image->name);
    prof_put(out, PROF_ERROR_PREFIX "%s%smodule=%.*s: no code of that name has been loaded.",
             PROF_COMMAND_ARGS(tally->filter), PROF_TEXT_ARGS(module));
    prof_put_nearest(out, &nearest);
    prof_put(out, "\n");
    return PROF_ERROR_NOT_FOUND;
}

/* Images may lie far apart, so the slots cover one: the hottest, of those with the given name. */
static enum prof_status choose_whole_range(struct prof_sink *out, const struct prof_tally *tally,
                                           struct prof_text module, struct prof_zoom *zoom)
{
    uint64_t most = module.length ? 0 : samples_in_image(tally, NULL);
    *zoom =
        (struct prof_zoom){.profile_number = tally->profile->number, .threshold = zoom->threshold};
    for (const struct prof_image *image = tally->profile->map.images; image; image = image->next) {
        if (module.length && !prof_text_is(module, image->name))
            continue;
        uint64_t samples = samples_in_image(tally, image);
        if (samples > most || (samples == most && !zoom->image)) {
            zoom->image = image;
            most = samples;
        }
    }
    if (zoom->image) {
        zoom->origin = zoom->image->code_address;
        zoom->size = zoom->image->code_size;
    } else if (module.length) {
        return fail_unknown_module(out, tally, module);
    } else {
        span_unnamed_code(tally, zoom);
    }
    set_zoom_level(zoom, 0);
    return PROF_OK;
}

static enum prof_status zoom_in(struct prof_sink *out, struct prof_zoom *zoom, uint32_t slot)
{
    if (zoom->shift == 0)
        return prof_put_error(out, PROF_ERROR_ARGUMENT,
                              "ProfZoomIn: slot %u is one byte already; ProfZoomOut goes back",
                              slot);
    zoom->offset += (uint64_t)slot << zoom->shift;
    set_zoom_level(zoom, zoom->level + 1);
    return PROF_OK;
}

static void zoom_out(struct prof_zoom *zoom)
{
    set_zoom_level(zoom, zoom->level - (zoom->level > 0));
    uint32_t bits = zoom_range_bits(zoom, zoom->level);
    zoom->offset = zoom->level ? zoom->offset >> bits << bits : 0;
}

/* False if it is of an earlier profile, or if its image has been detached. */
static bool zoom_still_holds(const struct prof_zoom *zoom, const struct prof_profile *profile)
{
    const struct prof_image *image = profile->map.images;
    while (image && image != zoom->image)
        image = image->next;
    return zoom->profile_number == profile->number && image == zoom->image &&
           (!image || (image->code_address == zoom->origin && image->code_size == zoom->size));
}

enum prof_status prof_zoom_plan(struct prof_sink *out, const struct prof_tally *tally,
                                const struct prof_slots_options *options, struct prof_zoom *zoom)
{
    if (PROF_WITH_WEIGHTS && prof_known_kind(tally->filter->of) <= PROF_LOCKS)
        return prof_put_error(out, PROF_ERROR_ARGUMENT,
                              "%s%sa wait ends in no address; try ProfLines of=%s",
                              PROF_COMMAND_ARGS(tally->filter), tally->kind->name);
    bool is_present = zoom_still_holds(options->zoom, tally->profile);
    bool shows = options->action == PROF_SLOTS_SHOW;
    *zoom = *options->zoom;
    if (shows || !is_present)
        zoom->threshold = shows ? options->threshold : PROF_DEFAULT_SLOT_THRESHOLD;
    if (!is_present || options->module.length || (shows && zoom->level == 0)) {
        enum prof_status status = choose_whole_range(out, tally, options->module, zoom);
        if (status != PROF_OK)
            return status;
    }

    if (options->slot >= zoom->slots)
        return prof_put_error(out, PROF_ERROR_ARGUMENT,
                              "%s%sslot=%u: this range has the slots 0 to %u",
                              PROF_COMMAND_ARGS(tally->filter), options->slot, zoom->slots - 1);
    if (options->action == PROF_SLOTS_ZOOM_OUT)
        zoom_out(zoom);
    return options->action == PROF_SLOTS_ZOOM_IN ? zoom_in(out, zoom, options->slot) : PROF_OK;
}
