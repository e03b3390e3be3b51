/* ProfWho: the functions in one slot of the histogram. */
#include "profiler/view/zoom.h"

#define PROF_WHO_FIGURES_COLUMNS 26
#define PROF_MOST_UNHIT_SHOWN 12

struct slot_contents {
    const struct prof_tally *tally;
    struct prof_zoom zoom;
    uint32_t slot;
    uint64_t hits;
    const struct prof_ranked *functions; /* those with hits, hottest first */
    struct prof_hash hit_names;          /* the same, by the address of the name */
};

/* Leaves in each function's `self` only its hits in the slot, and ranks those that have any. */
static bool find_hit_functions(struct slot_contents *contents)
{
    const struct prof_tally *tally = contents->tally;
    for (const struct prof_location *at = tally->locations; at; at = at->next) {
        if (prof_zoom_slot_of(&contents->zoom, tally, at) == contents->slot)
            contents->hits += at->self;
        else
            at->frame.function->self -= at->self;
    }
    size_t count = 0;
    contents->functions = prof_rank_functions(tally, false, &count);
    if (!contents->functions || !prof_hash_init(&contents->hit_names, tally->arena))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct prof_function *function = contents->functions[i].item;
        if (function->self && !prof_hash_add(&contents->hit_names, (uintptr_t)function->name,
                                             sizeof(struct prof_hash_entry)))
            return false;
    }
    return true;
}

static PROF_NOINLINE void print_who_figures(struct prof_sink *out,
                                            const struct slot_contents *contents, uint64_t hits)
{
    prof_put_style(out, hits ? prof_heat_style(hits, contents->hits) : PROF_DIM);
    prof_put(out, "%8s %7s %7s  ", prof_amount(contents->tally, hits).text,
             prof_percent(hits, contents->hits).text,
             prof_percent(hits, contents->tally->weight).text);
    prof_put_style(out, hits ? PROF_PLAIN : "");
}

static void print_who_row(struct prof_sink *out, const struct slot_contents *contents,
                          struct prof_label label, uint64_t hits)
{
    print_who_figures(out, contents, hits);
    prof_put_label(out, contents->tally, label, prof_columns_beside(out, PROF_WHO_FIGURES_COLUMNS));
    prof_put(out, PROF_PLAIN "\n");
}

/* Returns how many symbols reach into the slot without a hit there. */
static uint32_t print_unhit_symbols(struct prof_sink *out, const struct slot_contents *contents)
{
    const struct prof_zoom *zoom = &contents->zoom;
    uint64_t start = prof_zoom_slot_address(zoom, contents->slot) - zoom->origin;
    uint64_t end = prof_zoom_slot_address(zoom, contents->slot + 1) - zoom->origin;
    uint32_t symbols = zoom->image ? prof_tables_summarize(zoom->image->tables).symbol_count : 0;
    uint32_t unhit = 0;
    for (uint32_t index = 0; index < symbols; index++) {
        struct prof_symbol symbol = prof_tables_symbol(zoom->image->tables, index);
        if (symbol.start >= end || (uint64_t)symbol.start + symbol.size <= start ||
            prof_hash_find(&contents->hit_names, (uintptr_t)symbol.function_name))
            continue;
        if (++unhit <= PROF_MOST_UNHIT_SHOWN)
            print_who_row(out, contents, (struct prof_label){.name = symbol.name}, 0);
    }
    if (unhit > PROF_MOST_UNHIT_SHOWN)
        prof_put(out, PROF_DIM "and %u more with no hits" PROF_PLAIN "\n",
                 unhit - PROF_MOST_UNHIT_SHOWN);
    return unhit;
}

static PROF_NOINLINE void print_who(struct prof_sink *out, const struct slot_contents *contents)
{
    prof_put(out, PROF_BOLD "Slot %u" PROF_PLAIN " of " PROF_CYAN "%s" PROF_PLAIN ": ",
             contents->slot, prof_zoom_code_name(&contents->zoom));
    prof_put_zoom_range(out, &contents->zoom, contents->slot, 1);
    prof_put(out, ", %s %s\n", prof_amount(contents->tally, contents->hits).text,
             prof_amount_heading(contents->tally, "hits"));
    prof_put(out, PROF_BOLD "%8.8s   %%Slot  %%Total  Function" PROF_PLAIN "\n",
             prof_amount_heading(contents->tally, "Hits"));
    for (size_t i = 0; i < contents->hit_names.count; i++) {
        const struct prof_function *function = contents->functions[i].item;
        print_who_row(out, contents,
                      (struct prof_label){.name = function->name, .number = function->number},
                      function->self);
    }
    if (print_unhit_symbols(out, contents) == 0 && contents->hit_names.count == 0)
        prof_put(out, "No function lies in this slot.\n");
}

enum prof_status prof_view_who(struct prof_tally *tally, struct prof_sink *out, const void *given)
{
    const struct prof_slots_options *options = given;
    struct slot_contents contents = {.tally = tally, .slot = options->slot};
    enum prof_status status = prof_zoom_plan(out, tally, options, &contents.zoom);
    if (status != PROF_OK)
        return status;
    if (!find_hit_functions(&contents))
        return PROF_ERROR_MEMORY;

    print_who(out, &contents);
    *options->zoom = contents.zoom;
    prof_put_footer(out, tally, false);
    return PROF_OK;
}
