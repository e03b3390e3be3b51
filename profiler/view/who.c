/* ProfWho: the functions in one slot of the histogram. */
#include "profiler/core/numbers.h"
#include "profiler/report/footer.h"
#include "profiler/report/functions.h"
#include "profiler/view/naming.h"
#include "profiler/view/zoom.h"

#define PROF_WHO_FIGURES_COLUMNS 26
#define PROF_MOST_UNHIT_SHOWN 12

struct slot_contents {
    const struct prof_tally *tally;
    struct prof_zoom zoom;
    uint32_t slot, hits;
    const struct prof_ranked *functions; /* those with hits, hottest first */
    size_t function_count;
    struct prof_index hit_names; /* the same, by the address of the name */
};

/* Leaves in each function's `self` only its hits in the slot. */
static void narrow_functions_to_slot(struct slot_contents *contents)
{
    for (const struct prof_site *site = contents->tally->sites; site; site = site->next) {
        struct prof_place place;
        if (prof_zoom_slot_of(&contents->zoom, site, &place) == contents->slot)
            contents->hits += site->self;
        else
            site->function->self -= site->self;
    }
}

static bool find_hit_functions(struct slot_contents *contents)
{
    size_t count = 0;
    contents->functions = prof_rank_functions(contents->tally, false, &count);
    if (!contents->functions || !prof_index_init(&contents->hit_names, count))
        return false;
    for (; contents->function_count < count; contents->function_count++) {
        const struct prof_function *function = contents->functions[contents->function_count].item;
        if (function->self == 0)
            break;
        if (!prof_index_add(&contents->hit_names, (uintptr_t)function->name,
                            sizeof(struct prof_entry)))
            return false;
    }
    return true;
}

static void print_who_row(const struct slot_contents *contents, const char *name, uint32_t hits)
{
    prof_print_style(hits ? prof_heat_style(hits, contents->hits) : PROF_DIM);
    prof_print("%8u %7s %7s  ", hits, prof_percent(hits, contents->hits).text,
               prof_percent(hits, contents->tally->samples).text);
    prof_print_style(hits ? PROF_PLAIN : "");
    prof_print_function(&(struct prof_function){.name = name},
                        (uint32_t)prof_excess(prof_console_columns(), PROF_WHO_FIGURES_COLUMNS));
    prof_print(PROF_PLAIN "\n");
}

/* Returns how many symbols reach into the slot without a hit there. */
static uint32_t print_unhit_symbols(const struct slot_contents *contents)
{
    const struct prof_zoom *zoom = &contents->zoom;
    uint64_t start = prof_zoom_slot_address(zoom, contents->slot) - zoom->origin;
    uint64_t end = prof_zoom_slot_address(zoom, contents->slot + 1) - zoom->origin;
    uint32_t symbols = zoom->image ? prof_tables_summarize(zoom->image->tables).symbol_count : 0;
    uint32_t unhit = 0;
    for (uint32_t index = 0; index < symbols; index++) {
        struct prof_symbol symbol = prof_tables_symbol(zoom->image->tables, index);
        if (symbol.start >= end || (uint64_t)symbol.start + symbol.size <= start ||
            prof_index_find(&contents->hit_names, (uintptr_t)symbol.function_name))
            continue;
        if (++unhit <= PROF_MOST_UNHIT_SHOWN)
            print_who_row(contents, symbol.name, 0);
    }
    if (unhit > PROF_MOST_UNHIT_SHOWN)
        prof_print(PROF_DIM "and %u more with no hits" PROF_PLAIN "\n",
                   unhit - PROF_MOST_UNHIT_SHOWN);
    return unhit;
}

static void print_who(const struct slot_contents *contents)
{
    prof_print(PROF_BOLD "Slot %u" PROF_PLAIN " of " PROF_CYAN "%s" PROF_PLAIN ": ", contents->slot,
               prof_zoom_code_name(&contents->zoom));
    prof_zoom_print_range(&contents->zoom, contents->slot, 1);
    prof_print(", %u hits\n", contents->hits);
    prof_print(PROF_BOLD "    Hits   %%Slot  %%Total  Function" PROF_PLAIN "\n");
    for (size_t i = 0; i < contents->function_count; i++) {
        const struct prof_function *function = contents->functions[i].item;
        print_who_row(contents, function->name, function->self);
    }
    if (print_unhit_symbols(contents) == 0 && contents->function_count == 0)
        prof_print("No function lies in this slot.\n");
}

enum prof_status prof_view_who(struct prof_tally *tally, const void *given)
{
    const struct prof_slots_options *options = given;
    struct slot_contents contents = {.tally = tally, .slot = options->slot};
    enum prof_status status = prof_zoom_plan(tally, options, &contents.zoom);
    if (status != PROF_OK)
        return status;
    narrow_functions_to_slot(&contents);
    if (!find_hit_functions(&contents))
        return PROF_ERROR_MEMORY;

    print_who(&contents);
    prof_zoom_adopt(&contents.zoom);
    prof_print_footer(tally, false);
    return PROF_OK;
}
