/* Event counts. What was not counted is "n/a", and so is a ratio that needs it. Whatever shows
 * a count ends with its source. */
#include "profiler/view/section/view.h"

#define PROF_NOT_COUNTED "n/a"
#define PROF_NO_COUNTER PROF_COUNTERS
#define PROF_COUNTS_LABEL_COLUMNS 15
#define PROF_COUNTS_CELL " %12s"

/* An event's ratio to the most telling other one of its preset. */
struct event_ratio {
    uint32_t base;  /* a counter, or PROF_NO_COUNTER */
    uint32_t times; /* 100 makes it a percentage */
    const char *heading, *phrase;
};

static uint32_t counter_of_event(enum prof_preset preset, enum prof_event event)
{
    uint32_t counter = 0;
    while (counter < PROF_COUNTERS && prof_preset_events[preset][counter] != event)
        counter++;
    return counter;
}

static struct event_ratio ratio_of_counter(enum prof_preset preset, uint32_t counter)
{
    uint32_t accesses = counter_of_event(preset, PROF_EVENT_DCACHE_ACCESSES);
    uint32_t branches = counter_of_event(preset, PROF_EVENT_BRANCHES);
    uint32_t instructions = counter_of_event(preset, PROF_EVENT_INSTRUCTIONS);
    switch (prof_preset_events[preset][counter]) {
    case PROF_EVENT_CYCLES:
        return (struct event_ratio){PROF_NO_COUNTER, 0, "", ""};
    case PROF_EVENT_INSTRUCTIONS:
    case PROF_EVENT_DCACHE_ACCESSES:
        return (struct event_ratio){PROF_CYCLES_COUNTER, 1, "per cycle", "per cycle"};
    case PROF_EVENT_INSTRUCTION_STALLS:
    case PROF_EVENT_DATA_STALLS:
    case PROF_EVENT_STORE_BUFFER_STALLS:
        return (struct event_ratio){PROF_CYCLES_COUNTER, 100, "of cycles", "of cycles"};
    case PROF_EVENT_BRANCHES:
        return (struct event_ratio){instructions, 100, "of instr.", "of instructions"};
    default:
        break;
    }
    if (accesses != PROF_NO_COUNTER)
        return (struct event_ratio){accesses, 100, "of accesses", "of accesses"};
    if (branches != PROF_NO_COUNTER)
        return (struct event_ratio){branches, 100, "of branches", "of branches"};
    if (instructions != PROF_NO_COUNTER)
        return (struct event_ratio){instructions, 1000, "/1000 instr.", "per 1000 instructions"};
    return (struct event_ratio){PROF_CYCLES_COUNTER, 1000, "/1000 cycles", "per 1000 cycles"};
}

/* value * times / over. A large one has no decimals, and what is not 0 never looks like it. */
static struct prof_number quotient_text(uint64_t value, uint64_t times, uint64_t over)
{
    uint64_t thousandths = prof_scale(value, times * 1000, over);
    if (value && !thousandths)
        return (struct prof_number){"<0.001"};
    if (value && thousandths < 100)
        return prof_decimal(thousandths, 3);
    if (thousandths < 10000000)
        return prof_decimal(prof_scale(value, times * 100, over), 2);
    return prof_decimal(prof_scale(value, times, over), 0);
}

static struct prof_number ratio_text(const struct prof_counter_setup *setup,
                                     const uint64_t events[PROF_COUNTERS], uint32_t counter)
{
    struct event_ratio ratio = ratio_of_counter(setup->preset, counter);
    struct prof_number result = {""};
    if (ratio.base == PROF_NO_COUNTER)
        return result;
    /* The clock's cycles are not the core's. */
    if (!(setup->counted >> ratio.base & 1) || !prof_counter_works(setup, counter) ||
        !events[ratio.base])
        return (struct prof_number){PROF_NOT_COUNTED};
    prof_format_string(result.text, sizeof result.text, "%s%s",
                       quotient_text(events[counter], ratio.times, events[ratio.base]).text,
                       ratio.times == 100 ? "%" : "");
    return result;
}

static void put_counter_source(struct prof_sink *out, const struct prof_counter_setup *setup,
                               bool has_ticks)
{
    prof_put(out, "Source: %s.\n",
             setup->counted ? setup->source : "none, so only cycles are counted, by the clock");
    if (!setup->counted)
        prof_put_note(out,
                      "For events, boot with `tickprof boot --counters` or `make run COUNTERS=1`,\n"
                      "or on a CPU that has counters of its own, as under --mode kvm.");
    else if (setup->cycles_are_clock)
        prof_put(out, "Cycles are the clock's, since no counter is left for them.\n");
    else if (setup->is_simulated)
        prof_put(out, "Cycles are the model's%s.\n",
                 setup->preset == PROF_PRESET_BRANCH
                     ? ". Direct jumps, calls and returns are not branches"
                     : ", one an instruction plus stalls, and not the clock's");
    if (has_ticks)
        prof_put_note(out, "Sampling was on, and the events of its ticks are in these counts.");
}

void prof_put_counter_setup(struct prof_sink *out, const struct prof_counter_setup *setup)
{
    if (setup->preset == PROF_PRESET_OFF) {
        prof_put(out, "Counters are off. Choose icache, dcache, cache, branch or stalls.\n");
        return;
    }
    prof_put(out, "Every section counts the events of %s, and Sections shows them:\n",
             prof_preset_names[setup->preset]);
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
        prof_put(out, "  %s%s\n", prof_counter_name(setup, counter),
                 prof_counter_works(setup, counter) ? "" : " n/a");
    put_counter_source(out, setup, false);
}

void prof_put_command_events(struct prof_sink *out, const struct prof_counter_setup *setup,
                             struct prof_text command, const struct prof_event_counts *counts)
{
    prof_put(out, PROF_BOLD "Events of %.*s" PROF_PLAIN "\n", PROF_TEXT_ARGS(command));
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++) {
        prof_put(out, "  %-20s %15s", prof_counter_name(setup, counter),
                 prof_count_text(setup, counts, counter).text);
        if (counter != PROF_CYCLES_COUNTER && prof_counter_works(setup, counter))
            prof_put(out, " %10s %s", ratio_text(setup, counts->events, counter).text,
                     ratio_of_counter(setup->preset, counter).phrase);
        prof_put(out, "\n");
    }
    put_counter_source(out, setup, counts->sampled_calls);
}

/* A name takes two lines, broken at its last hyphen. */
static void put_event_name_part(struct prof_sink *out, const char *name, bool is_upper)
{
    const char *lower = name;
    for (const char *at = name; *at; at++)
        lower = *at == '-' ? at + 1 : lower;
    if (is_upper)
        prof_put(out, " %12.*s", lower == name ? 0 : (int)(lower - name - 1), name);
    else
        prof_put(out, PROF_COUNTS_CELL, lower);
}

static void put_counts_heading(struct prof_sink *out, const struct prof_counter_setup *setup)
{
    for (uint32_t line = 0; line < 2; line++) {
        prof_put(out, PROF_BOLD "%-*s", PROF_COUNTS_LABEL_COLUMNS, line ? "Events" : "");
        for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
            put_event_name_part(out, prof_counter_name(setup, counter), line == 0);
        prof_put(out, PROF_PLAIN "\n");
    }
    if (!setup->counted)
        return;
    prof_put(out, PROF_DIM "%-*s", PROF_COUNTS_LABEL_COLUMNS, "  ratios are");
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
        prof_put(out, PROF_COUNTS_CELL, ratio_of_counter(setup->preset, counter).heading);
    prof_put(out, PROF_PLAIN "\n");
}

/* A label that is too long gets a line of its own. */
static void put_counts_label(struct prof_sink *out, const char *prefix, const char *name)
{
    uint32_t columns = (uint32_t)prof_text_of(prefix).length + prof_string_columns(name);
    prof_put(out, "%s%s", prefix, name);
    if (columns > PROF_COUNTS_LABEL_COLUMNS) {
        prof_put(out, "\n");
        columns = 0;
    }
    prof_put(out, "%*s", (int)(PROF_COUNTS_LABEL_COLUMNS - columns), "");
}

static void put_counts_per(struct prof_sink *out, const struct prof_counter_setup *setup,
                           const uint64_t events[PROF_COUNTERS], const char *unit, uint64_t units)
{
    put_counts_label(out, "  per ", unit);
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
        prof_put(out, PROF_COUNTS_CELL,
                 units && prof_counter_works(setup, counter)
                     ? quotient_text(events[counter], 1, units).text
                     : PROF_NOT_COUNTED);
    prof_put(out, "\n");
}

static void put_ratios_and_means(struct prof_sink *out, const struct prof_counter_setup *setup,
                                 const struct prof_section_totals *totals)
{
    const struct prof_event_counts *counts = &totals->counts;
    if (setup->counted) {
        put_counts_label(out, "  ", "ratio");
        for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
            prof_put(out, PROF_COUNTS_CELL, ratio_text(setup, counts->events, counter).text);
        prof_put(out, "\n");
    }
    put_counts_per(out, setup, counts->events, "call", counts->calls);
    /* Which of the work was done in a spoiled call is not known. */
    for (uint32_t unit = 0; unit < PROF_MAX_UNITS; unit++)
        if (counts->work[unit])
            put_counts_per(out, setup, counts->events, totals->units[unit],
                           counts->spoiled_calls ? 0 : counts->work[unit]);
}

void prof_put_section_events(struct prof_sink *out, const struct prof_section_tree *tree)
{
    const struct prof_counter_setup *setup = &tree->profile->counters;
    bool has_ticks = false;
    put_counts_heading(out, setup);
    for (const struct prof_section_node *node = NULL; (node = prof_next_shown(tree, node));) {
        const struct prof_event_counts *counts = &node->totals->counts;
        put_counts_label(out, "", node->totals->name);
        for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
            prof_put(out, PROF_COUNTS_CELL, prof_count_text(setup, counts, counter).text);
        prof_put(out, "\n");
        if (counts->calls)
            put_ratios_and_means(out, setup, node->totals);
        if (counts->calls + counts->recursive_calls < node->totals->calls)
            prof_put(out,
                     PROF_YELLOW "  %lu of its %lu calls ran wholly under this preset" PROF_PLAIN
                                 "\n",
                     counts->calls + counts->recursive_calls, node->totals->calls);
        has_ticks |= counts->sampled_calls != 0;
    }
    put_counter_source(out, setup, has_ticks);
    prof_put(out, "\n");
}
