/* sections.csv: a row for each section, in the report's order. */
#include "profiler/base/config.h"
#include "profiler/export/escape.h"
#include "profiler/export/sections.h"

static void write_section_row(struct prof_sink *file, const struct prof_section_profile *profile,
                              const struct prof_section_node *node, uint32_t units)
{
    const struct prof_section_totals *totals = node->totals;
    uint64_t mean = prof_scale(totals->total, 1, totals->calls - totals->recursive_calls);
    uint64_t mean_frame = prof_scale(totals->frames.total, 1, profile->frame_count);
    const uint64_t times[] = {
        totals->total, totals->self,        totals->elapsed,  totals->shortest,
        mean,          totals->longest,     totals->expected, totals->frames.last,
        mean_frame,    totals->frames.worst};

    prof_put_csv_field(file, totals->name);
    prof_put(file, ",%lu", totals->calls);
    for (size_t i = 0; i < PROF_COUNT_OF(times); i++)
        prof_put(file, ",%lu", prof_cycles_to_ns(&profile->clock, times[i]));
    prof_put(file, ",%lu,%lu,", totals->overruns, totals->recursive_calls);
    if (node->parent)
        prof_put_csv_field(file, node->parent->totals->name);
    for (uint32_t unit = 0; unit < units; unit++) {
        prof_put_string(file, ",");
        prof_put_csv_field(file, totals->units[unit]);
        prof_put(file, ",%lu", totals->work[unit]);
    }
}

/* Ends a row with its events, or with no `counts` ends the header. */
static void end_section_row(struct prof_sink *file, const struct prof_counter_setup *setup,
                            const struct prof_event_counts *counts)
{
    if (PROF_WITH_COUNTERS && setup->preset != PROF_PRESET_OFF) {
        const char *source = setup->is_simulated ? "simulated" : "hardware";
        for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
            prof_put(file, ",%s",
                     counts ? prof_count_text(setup, counts, counter).text
                            : prof_counter_name(setup, counter));
        if (counts)
            prof_put(file, ",%lu,%s", counts->calls + counts->recursive_calls,
                     setup->counted ? source : "clock");
        else
            prof_put_string(file, ",counted_calls,counter_source");
    }
    prof_put_string(file, "\n");
}

void prof_export_sections(const struct prof_section_tree *tree, struct prof_sink *file)
{
    uint32_t units = 0;
    for (const struct prof_section_node *node = tree->first; node; node = node->next)
        while (units < PROF_MAX_UNITS && node->totals->units[units][0])
            units++;

    prof_put_string(file, "section,calls,total_ns,self_ns,elapsed_ns,min_ns,mean_ns,max_ns,"
                          "expected_ns,last_frame_ns,mean_frame_ns,worst_frame_ns,"
                          "overruns,recursive_calls,parent");
    for (uint32_t unit = 1; unit <= units; unit++)
        prof_put(file, ",unit%u,work%u", unit, unit);
    end_section_row(file, &tree->profile->counters, NULL);
    for (const struct prof_section_node *node = NULL; (node = prof_next_shown(tree, node));) {
        write_section_row(file, tree->profile, node, units);
        end_section_row(file, &tree->profile->counters, &node->totals->counts);
    }
}
