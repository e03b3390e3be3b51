/* ProfSlots, ProfZoomIn and ProfZoomOut: a histogram of the interrupted addresses. */
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/report/footer.h"
#include "profiler/view/naming.h"
#include "profiler/view/zoom.h"

#define PROF_SLOT_BAR_COLUMNS 8
#define PROF_SLOT_FIGURES_COLUMNS (30 + PROF_SLOT_BAR_COLUMNS)

struct slot_count {
    uint32_t hits;
    const struct prof_site *hottest;
};

struct histogram {
    const struct prof_tally *tally;
    struct prof_zoom zoom;
    uint32_t hits;
    struct slot_count slots[PROF_SLOT_COUNT];
    uint32_t hits_in_row[]; /* by site: an image that ran at several addresses has several a row */
};

static void fill_histogram(struct histogram *histogram)
{
    for (const struct prof_site *site = histogram->tally->sites; site; site = site->next) {
        struct prof_place place;
        uint32_t index = prof_zoom_slot_of(&histogram->zoom, site, &place);
        if (index == PROF_NO_SLOT)
            continue;
        struct slot_count *slot = &histogram->slots[index];
        slot->hits += site->self;
        histogram->hits += site->self;
        histogram->hits_in_row[site->row->index] += site->self;
        if (!slot->hottest || histogram->hits_in_row[site->row->index] >
                                  histogram->hits_in_row[slot->hottest->row->index])
            slot->hottest = site;
    }
}

static void print_hottest_address(const struct prof_site *site, uint32_t columns)
{
    struct prof_place place;
    char offset[sizeof "+0xFFFFFFFF"] = "";
    prof_locate(site->entry.key, &place);
    struct prof_function symbol = {.name = site->function->name};
    if (place.symbol.name) {
        symbol.name = place.symbol.name;
        prof_format_string(offset, sizeof offset, "+0x%04X", place.offset - place.symbol.start);
    }
    prof_print_function(&symbol, (uint32_t)prof_excess(columns, prof_text_of(offset).length));
    prof_print(PROF_DIM "%s" PROF_PLAIN "\n", offset);
}

static void print_slot_row(const struct histogram *histogram, uint32_t index, uint32_t most)
{
    const struct slot_count *slot = &histogram->slots[index];
    prof_print("%4u ", index);
    prof_zoom_print_range(&histogram->zoom, index, 1);
    prof_print_style(prof_heat_style(slot->hits, histogram->hits));
    prof_print(" %8u %7s %6s ", slot->hits, prof_percent(slot->hits, histogram->hits).text,
               prof_percent(slot->hits, histogram->tally->samples).text);
    if (!slot->hottest) {
        prof_print("\n");
        return;
    }
    prof_print_bar(slot->hits, most, PROF_SLOT_BAR_COLUMNS - 1);
    prof_print(PROF_PLAIN " ");
    print_hottest_address(slot->hottest,
                          (uint32_t)prof_excess(prof_console_columns(),
                                                PROF_SLOT_FIGURES_COLUMNS +
                                                    prof_zoom_range_columns(&histogram->zoom)));
}

static void print_slot_rows(const struct histogram *histogram)
{
    uint32_t most = 0;
    uint32_t hidden = 0;
    uint32_t hidden_hits = 0;
    for (uint32_t index = 0; index < PROF_SLOT_COUNT; index++)
        most = (uint32_t)prof_max(most, histogram->slots[index].hits);

    prof_print(PROF_BOLD "Slot %-*s     Hits  %%Slots %%Total %*sHottest address" PROF_PLAIN "\n",
               (int)prof_zoom_range_columns(&histogram->zoom), "Range", PROF_SLOT_BAR_COLUMNS, "");
    for (uint32_t index = 0; index < prof_zoom_slots(&histogram->zoom); index++) {
        uint32_t hits = histogram->slots[index].hits;
        if (hits >= histogram->zoom.threshold) {
            print_slot_row(histogram, index, most);
        } else {
            hidden += hits > 0;
            hidden_hits += hits;
        }
    }
    if (hidden)
        prof_print(PROF_DIM "and %u more below threshold=%u (%u hits)" PROF_PLAIN "\n", hidden,
                   histogram->zoom.threshold, hidden_hits);
}

static void print_misses(const struct histogram *histogram)
{
    const struct prof_tally *tally = histogram->tally;
    const struct prof_function *hottest = NULL;
    uint32_t misses = tally->samples - histogram->hits;
    uint32_t elsewhere = 0;
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        if (at->image && at->image != histogram->zoom.image && at->self) {
            elsewhere += at->self;
            hottest = hottest && hottest->self >= at->self ? hottest : at;
        }
    }
    prof_print("Hits: %u. Misses: %u (%s%%) outside the range, %u of them idle\n", histogram->hits,
               misses, prof_percent(misses, tally->samples).text, tally->idle);
    if (hottest)
        prof_print(PROF_DIM "%u are in other modules: try ProfSlots module=%s" PROF_PLAIN "\n",
                   elsewhere, hottest->image->name);
}

static void print_histogram(const struct histogram *histogram)
{
    const struct prof_zoom *zoom = &histogram->zoom;
    prof_print(PROF_BOLD "Slots" PROF_PLAIN " of " PROF_CYAN "%s" PROF_PLAIN ": ",
               prof_zoom_code_name(zoom));
    prof_zoom_print_range(zoom, 0, prof_zoom_slots(zoom));
    prof_print(", %u of %lu byte%s, ", prof_zoom_slots(zoom), (uint64_t)1 << prof_zoom_shift(zoom),
               prof_zoom_shift(zoom) ? "s" : "");
    if (zoom->level)
        prof_print("zoom %u\n", zoom->level);
    else
        prof_print("not zoomed\n");
    print_slot_rows(histogram);
    print_misses(histogram);
}

enum prof_status prof_view_slots(struct prof_tally *tally, const void *given)
{
    const struct prof_slots_options *options = given;
    struct histogram *histogram =
        prof_scratch(1, sizeof *histogram + tally->site_index.count * sizeof(uint32_t));
    if (!histogram)
        return PROF_ERROR_MEMORY;
    histogram->tally = tally;
    enum prof_status status = prof_zoom_plan(tally, options, &histogram->zoom);
    if (status != PROF_OK)
        return status;

    fill_histogram(histogram);
    print_histogram(histogram);
    prof_zoom_adopt(&histogram->zoom);
    prof_print_footer(tally, false);
    return PROF_OK;
}
