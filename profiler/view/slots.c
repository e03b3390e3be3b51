/* ProfSlots, ProfZoomIn and ProfZoomOut: a histogram of the interrupted addresses. */
#include "profiler/view/zoom.h"

#define PROF_SLOT_BAR_COLUMNS 8
#define PROF_SLOT_FIGURES_COLUMNS (30 + PROF_SLOT_BAR_COLUMNS)

struct slot_count {
    uint64_t hits;
    const struct prof_location *hottest;
};

struct histogram {
    const struct prof_tally *tally;
    struct prof_zoom zoom;
    uint64_t hits;
    struct slot_count slots[PROF_SLOT_COUNT];
    uint64_t hits_in_row[]; /* by the frame index of a location's `row` */
};

static void fill_histogram(struct histogram *histogram)
{
    for (const struct prof_location *location = histogram->tally->locations; location;
         location = location->next) {
        uint32_t index = prof_zoom_slot_of(&histogram->zoom, histogram->tally, location);
        if (index == PROF_NO_SLOT)
            continue;
        struct slot_count *slot = &histogram->slots[index];
        slot->hits += location->self;
        histogram->hits += location->self;
        histogram->hits_in_row[location->row->frame.index] += location->self;
        if (!slot->hottest || histogram->hits_in_row[location->row->frame.index] >
                                  histogram->hits_in_row[slot->hottest->row->frame.index])
            slot->hottest = location;
    }
}

static void print_hottest_address(struct prof_sink *out, const struct prof_tally *tally,
                                  const struct prof_location *location, uint32_t columns)
{
    struct prof_place place = prof_place_of(tally, location);
    char offset[sizeof "+0xFFFFFFFF"] = "";
    const char *name = location->frame.function->name;
    if (place.symbol.name) {
        name = place.symbol.name;
        prof_format_string(offset, sizeof offset, "+0x%04X", place.offset - place.symbol.start);
    }
    prof_put_label(out, tally,
                   (struct prof_label){.name = name, .number = location->frame.function->number},
                   (uint32_t)prof_sub_saturating(columns, prof_text_of(offset).length));
    prof_put(out, PROF_DIM "%s" PROF_PLAIN "\n", offset);
}

static void print_slot_row(struct prof_sink *out, const struct histogram *histogram, uint32_t index,
                           uint64_t most)
{
    const struct slot_count *slot = &histogram->slots[index];
    prof_put(out, "%4u ", index);
    prof_put_zoom_range(out, &histogram->zoom, index, 1);
    prof_put_style(out, prof_heat_style(slot->hits, histogram->hits));
    prof_put(out, " %8s %7s %6s ", prof_amount(histogram->tally, slot->hits).text,
             prof_percent(slot->hits, histogram->hits).text,
             prof_percent(slot->hits, histogram->tally->weight).text);
    if (!slot->hottest) {
        prof_put(out, "\n");
        return;
    }
    prof_put_bar(out, slot->hits, most, PROF_SLOT_BAR_COLUMNS - 1);
    prof_put(out, PROF_PLAIN " ");
    print_hottest_address(out, histogram->tally, slot->hottest,
                          prof_columns_beside(out, PROF_SLOT_FIGURES_COLUMNS +
                                                       prof_zoom_range_columns(&histogram->zoom)));
}

static void print_slot_rows(struct prof_sink *out, const struct histogram *histogram)
{
    uint64_t most = 0;
    uint32_t hidden = 0;
    uint64_t hidden_hits = 0;
    for (uint32_t index = 0; index < PROF_SLOT_COUNT; index++)
        most = prof_max(most, histogram->slots[index].hits);

    prof_put(out, PROF_BOLD "Slot %-*s %8.8s  %%Slots %%Total %*sHottest address" PROF_PLAIN "\n",
             (int)prof_zoom_range_columns(&histogram->zoom), "Range",
             prof_amount_heading(histogram->tally, "Hits"), PROF_SLOT_BAR_COLUMNS, "");
    for (uint32_t index = 0; index < histogram->zoom.slots; index++) {
        uint64_t hits = histogram->slots[index].hits;
        if (hits >= histogram->zoom.threshold) {
            print_slot_row(out, histogram, index, most);
        } else {
            hidden += hits > 0;
            hidden_hits += hits;
        }
    }
    if (hidden)
        prof_put(out, PROF_DIM "and %u more below threshold=%u (%s %s)" PROF_PLAIN "\n", hidden,
                 histogram->zoom.threshold, prof_amount(histogram->tally, hidden_hits).text,
                 prof_amount_heading(histogram->tally, "hits"));
}

static void print_misses(struct prof_sink *out, const struct histogram *histogram)
{
    const struct prof_tally *tally = histogram->tally;
    const struct prof_function *hottest = NULL;
    uint64_t misses = tally->weight - histogram->hits;
    uint64_t elsewhere = 0;
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        if (at->image && at->image != histogram->zoom.image && at->self) {
            elsewhere += at->self;
            hottest = hottest && hottest->self >= at->self ? hottest : at;
        }
    }
    prof_put(out, "Hits: %s. Misses: %s (%s%%) outside the range",
             prof_amount(tally, histogram->hits).text, prof_amount(tally, misses).text,
             prof_percent(misses, tally->weight).text);
    if (!prof_recording_of(tally->profile) && prof_is_of_all_time(tally))
        prof_put(out, ", %lu of them idle", tally->idle);
    prof_put(out, "\n");
    if (hottest)
        prof_put(out, PROF_DIM "%s are in other modules: try ProfSlots module=%s" PROF_PLAIN "\n",
                 prof_amount(tally, elsewhere).text, hottest->image->name);
}

static void print_histogram(struct prof_sink *out, const struct histogram *histogram)
{
    const struct prof_zoom *zoom = &histogram->zoom;
    prof_put(out, PROF_BOLD "Slots" PROF_PLAIN " of " PROF_CYAN "%s" PROF_PLAIN ": ",
             prof_zoom_code_name(zoom));
    prof_put_zoom_range(out, zoom, 0, zoom->slots);
    prof_put(out, ", %u of %lu byte%s, ", zoom->slots, (uint64_t)1 << zoom->shift,
             zoom->shift ? "s" : "");
    if (zoom->level)
        prof_put(out, "zoom %u\n", zoom->level);
    else
        prof_put(out, "not zoomed\n");
    print_slot_rows(out, histogram);
    print_misses(out, histogram);
}

enum prof_status prof_view_slots(struct prof_tally *tally, struct prof_sink *out, const void *given)
{
    const struct prof_slots_options *options = given;
    struct histogram *histogram =
        prof_alloc(tally->arena, 1, sizeof *histogram + tally->frame_count * sizeof(uint64_t));
    if (!histogram)
        return PROF_ERROR_MEMORY;
    histogram->tally = tally;
    enum prof_status status = prof_zoom_plan(out, tally, options, &histogram->zoom);
    if (status != PROF_OK)
        return status;

    fill_histogram(histogram);
    print_histogram(out, histogram);
    *options->zoom = histogram->zoom;
    prof_put_footer(out, tally, false);
    return PROF_OK;
}
