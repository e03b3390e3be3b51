/* The table of events in the report of Sections. */
#include "profiler/counter/ratios.h"
#include "profiler/section/summary.h"

#define PROF_COUNTS_LABEL_COLUMNS 15
#define PROF_COUNTS_CELL " %12s"

/* A name takes two lines, broken at its last hyphen. */
static void print_name_part(const char *name, bool is_upper)
{
    const char *lower = name;
    for (const char *at = name; *at; at++)
        lower = *at == '-' ? at + 1 : lower;
    if (is_upper)
        prof_print(" %12.*s", lower == name ? 0 : (int)(lower - name - 1), name);
    else
        prof_print(PROF_COUNTS_CELL, lower);
}

static void print_counts_heading(void)
{
    for (uint32_t line = 0; line < 2; line++) {
        prof_print(PROF_BOLD "%-*s", PROF_COUNTS_LABEL_COLUMNS, line ? "Events" : "");
        for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
            print_name_part(prof_counter_name(counter), line == 0);
        prof_print(PROF_PLAIN "\n");
    }
    if (!prof_counters.counted)
        return;
    prof_print(PROF_DIM "%-*s", PROF_COUNTS_LABEL_COLUMNS, "  ratios are");
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
        prof_print(PROF_COUNTS_CELL, prof_ratio_of(counter).heading);
    prof_print(PROF_PLAIN "\n");
}

/* A label that is too long gets a line of its own. */
static void print_counts_label(const char *prefix, const char *name)
{
    uint32_t columns =
        (uint32_t)prof_text_of(prefix).length + prof_text_columns(prof_text_of(name));
    prof_print("%s%s", prefix, name);
    if (columns > PROF_COUNTS_LABEL_COLUMNS) {
        prof_print("\n");
        columns = 0;
    }
    prof_print("%*s", (int)(PROF_COUNTS_LABEL_COLUMNS - columns), "");
}

static void print_counts_per(const char *unit, const uint64_t events[PROF_COUNTERS], uint64_t units)
{
    print_counts_label("  per ", unit);
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
        prof_print(PROF_COUNTS_CELL, units && prof_counter_works(counter)
                                         ? prof_quotient_text(events[counter], 1, units).text
                                         : PROF_NOT_COUNTED);
    prof_print("\n");
}

static void print_ratios_and_means(const struct prof_section *section,
                                   const struct prof_section_counts *sum)
{
    if (prof_counters.counted) {
        print_counts_label("  ", "ratio");
        for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
            prof_print(PROF_COUNTS_CELL, prof_ratio_text(sum->events, counter).text);
        prof_print("\n");
    }
    print_counts_per("call", sum->events, sum->calls);
    /* Which of the work was done in a spoiled call is not known. */
    for (uint32_t unit = 0; unit < PROF_MAX_UNITS; unit++)
        if (sum->work[unit])
            print_counts_per(section->units[unit], sum->events,
                             sum->spoiled_calls ? 0 : sum->work[unit]);
}

/* Returns true if the counts hold ticks. */
static bool print_section_counts(const struct prof_section_row *row)
{
    struct prof_section_counts sum;
    prof_counters_of_section(row->index, &sum);
    print_counts_label("", row->section.name);
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
        prof_print(PROF_COUNTS_CELL,
                   sum.calls ? prof_count_text(sum.events, counter).text : PROF_NOT_COUNTED);
    prof_print("\n");
    if (sum.calls)
        print_ratios_and_means(&row->section, &sum);
    uint64_t counted = sum.calls + sum.recursive_calls;
    if (counted < row->calls)
        prof_print(PROF_YELLOW "  %lu of its %lu calls ran wholly under this preset" PROF_PLAIN
                               "\n",
                   counted, row->calls);
    return sum.has_ticks;
}

void prof_counters_print_sections(const struct prof_section_summary *summary)
{
    bool has_ticks = false;
    print_counts_heading();
    for (uint32_t i = 0; i < summary->count; i++)
        if (summary->rows[i]->shown)
            has_ticks |= print_section_counts(summary->rows[i]);
    prof_counters_print_footer(has_ticks);
    prof_print("\n");
}
