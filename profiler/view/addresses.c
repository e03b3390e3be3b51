/* ProfRep: one row for each function and offset, hottest last. */
#include "profiler/view/page.h"

#define PROF_ADDRESS_HEADING PROF_BOLD " %%Time Hits:    &Function+Offset" PROF_PLAIN "\n"

static void print_hits(struct prof_sink *out, const struct prof_tally *tally, uint64_t hits)
{
    prof_put_style(out, prof_heat_style(hits, tally->weight));
    prof_put(out, "%6s %08lX:", prof_percent(hits, tally->weight).text, hits);
}

static void print_symbol_name(struct prof_sink *out, const struct prof_function *function,
                              const char *name)
{
    prof_put(out, "&%s", name);
    if (function->name_is_shared)
        prof_put(out, " (%s)", function->image->name);
}

static void print_address_row(struct prof_sink *out, const struct prof_tally *tally,
                              const struct prof_location *location)
{
    struct prof_place place = prof_place_of(tally, location);
    print_hits(out, tally, location->row_total.weight);
    if (place.symbol.name) {
        print_symbol_name(out, location->frame.function, place.symbol.name);
        prof_put(out, "+0x%04X", place.offset - place.symbol.start);
    } else {
        bool is_idle = location->frame.function == tally->idle_function;
        prof_put(out, "%s", is_idle ? "SYS_IDLE_PT+0x0000" : location->frame.function->name);
    }
    prof_put(out,
             *prof_heat_style(location->row_total.weight, tally->weight) ? PROF_PLAIN "\n" : "\n");
}

static void print_subtotal(struct prof_sink *out, const struct prof_tally *tally,
                           const struct prof_function *function)
{
    prof_put_style(out, PROF_BOLD);
    print_hits(out, tally, function->total.weight);
    print_symbol_name(out, function, function->name);
    prof_put(out, " (subtotal)" PROF_PLAIN "\n");
}

/* From the least important key to the most. */
enum address_order {
    BY_ADDRESS,
    BY_HITS,
    BY_FUNCTION,
    BY_FUNCTION_HITS
};

static bool sort_address_rows(const struct prof_tally *tally, struct prof_ranked *rows,
                              size_t count, enum address_order order)
{
    for (size_t i = 0; i < count; i++) {
        const struct prof_location *location = rows[i].item;
        const uint64_t keys[] = {[BY_ADDRESS] = prof_pc_address(location->entry.key),
                                 [BY_HITS] = location->row_total.weight,
                                 [BY_FUNCTION] = location->frame.function->index,
                                 [BY_FUNCTION_HITS] = location->frame.function->total.weight};
        rows[i].rank = keys[order];
    }
    return prof_sort(tally->arena, rows, count);
}

static void print_total_time(struct prof_sink *out, const struct prof_tally *tally)
{
    const struct prof_recording *recording = prof_recording_of(tally->profile);
    if (recording)
        prof_put(out, "Total:%lu %s, for which %%Time stands here\n", prof_all_events(tally),
                 prof_unit_of(recording).text);
    else if (prof_is_weighted(tally))
        prof_put(out, "Total:%lu %s of %s, for which %%Time and Hits stand here\n", tally->weight,
                 tally->kind->unit, tally->kind->name);
    else if (prof_is_of_irqoff(tally))
        prof_put(out, "Total:%s%% of the time had interrupts off; %%Time is of that\n",
                 prof_percent(tally->samples, tally->looked_at).text);
    else if (tally->duration_ns)
        prof_put(out, "Total Time:%ss\n",
                 prof_decimal(prof_scale(tally->duration_ns, 1, 1000), 6).text);
    else
        prof_put(out, "Total Time:unknown, since the port gives neither tsc_hz nor tick_hz\n");
}

enum prof_status prof_view_addresses(struct prof_tally *tally, struct prof_sink *out,
                                     const void *given)
{
    const struct prof_address_options *options = given;
    struct prof_ranked *rows = prof_alloc(tally->arena, tally->frame_count, sizeof *rows);
    if (!rows)
        return PROF_ERROR_MEMORY;

    size_t count = 0;
    for (const struct prof_location *location = tally->locations; location;
         location = location->next) {
        if (location->row == location)
            rows[count++].item = location;
    }
    enum address_order last = options->group ? BY_FUNCTION_HITS : BY_HITS;
    for (enum address_order order = BY_ADDRESS; order <= last; order++) {
        if (!sort_address_rows(tally, rows, count, order))
            return PROF_ERROR_MEMORY;
    }

    prof_put(out, PROF_ADDRESS_HEADING);
    for (size_t i = 0; i < count; i++) {
        if (prof_cancelled(out))
            return PROF_ERROR_CANCELLED;
        const struct prof_location *location = rows[i].item;
        if (location->row_total.weight >= options->least_hits)
            print_address_row(out, tally, location);
        const struct prof_location *next = i + 1 < count ? rows[i + 1].item : NULL;
        bool ends_group =
            options->group && (!next || next->frame.function != location->frame.function);
        /* Idle and addresses with no symbol are rows that stand alone, and need no subtotal. */
        if (ends_group && location->frame.function->total.weight >= options->least_hits &&
            prof_place_of(tally, location).symbol.name)
            print_subtotal(out, tally, location->frame.function);
    }
    prof_put(out, PROF_ADDRESS_HEADING);
    print_total_time(out, tally);
    prof_put_cpu_lines(out, tally);
    prof_put_footer_for(out, tally, tally->profile->depth > 0, PROF_SHARES_OF_ALL_SAMPLES);
    return PROF_OK;
}
