/* Prints counts. An event that was not counted is "n/a", and so is a ratio that needs it. */
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"
#include "profiler/counter/counters.h"
#include "profiler/sample/session.h"

#define PROF_COUNTS_LABEL_COLUMNS 14
#define PROF_COUNTS_CELL " %12s"
#define PROF_NO_COUNTER PROF_COUNTERS

/* An event's ratio to another of its preset. */
struct prof_ratio {
    uint32_t base;  /* a counter, or PROF_NO_COUNTER */
    uint32_t times; /* 100 makes it a percentage */
    const char *heading, *phrase;
};

static const struct prof_number count_unknown = {"n/a"};

static uint32_t counter_of_event(enum prof_event event)
{
    uint32_t counter = 0;
    while (counter < PROF_COUNTERS && prof_preset_events[prof_counters.preset][counter] != event)
        counter++;
    return counter;
}

static struct prof_ratio ratio_for_counter(uint32_t counter)
{
    uint32_t accesses = counter_of_event(PROF_EVENT_DCACHE_ACCESSES);
    uint32_t branches = counter_of_event(PROF_EVENT_BRANCHES);
    uint32_t instructions = counter_of_event(PROF_EVENT_INSTRUCTIONS);
    switch (prof_preset_events[prof_counters.preset][counter]) {
    case PROF_EVENT_CYCLES:
        return (struct prof_ratio){PROF_NO_COUNTER, 0, "", ""};
    case PROF_EVENT_INSTRUCTIONS:
    case PROF_EVENT_DCACHE_ACCESSES:
        return (struct prof_ratio){PROF_CYCLES_COUNTER, 1, "per cycle", "per cycle"};
    case PROF_EVENT_INSTRUCTION_STALLS:
    case PROF_EVENT_DATA_STALLS:
    case PROF_EVENT_STORE_BUFFER_STALLS:
        return (struct prof_ratio){PROF_CYCLES_COUNTER, 100, "of cycles", "of cycles"};
    case PROF_EVENT_BRANCHES:
        return (struct prof_ratio){instructions, 100, "of instr.", "of instructions"};
    default:
        break;
    }
    if (accesses != PROF_NO_COUNTER)
        return (struct prof_ratio){accesses, 100, "of accesses", "of accesses"};
    if (branches != PROF_NO_COUNTER)
        return (struct prof_ratio){branches, 100, "of branches", "of branches"};
    if (instructions != PROF_NO_COUNTER)
        return (struct prof_ratio){instructions, 1000, "/1000 instr.", "per 1000 instructions"};
    return (struct prof_ratio){PROF_CYCLES_COUNTER, 1000, "/1000 cycles", "per 1000 cycles"};
}

/* Large quotients need no decimals, and what is not 0 never looks like it. */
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

static struct prof_number ratio_text(const uint64_t events[PROF_COUNTERS], uint32_t counter)
{
    struct prof_ratio ratio = ratio_for_counter(counter);
    struct prof_number result = {""};
    if (ratio.base == PROF_NO_COUNTER)
        return result;
    /* The clock's cycles are not the core's. */
    if (!(prof_counters.counted >> ratio.base & 1) || !prof_counter_works(counter) ||
        !events[ratio.base])
        return count_unknown;
    prof_format_string(result.text, sizeof result.text, "%s%s",
                       quotient_text(events[counter], ratio.times, events[ratio.base]).text,
                       ratio.times == 100 ? "%" : "");
    return result;
}

static struct prof_number count_text(const uint64_t events[PROF_COUNTERS], uint32_t counter)
{
    return prof_counter_works(counter) ? prof_decimal(events[counter], 0) : count_unknown;
}

static void print_counter_source(void)
{
    if (!prof_counters.counted) {
        prof_print("Source: none, so only cycles are counted, by the clock.\n");
        prof_note("For events, boot with `tickprof boot --counters` or `make run COUNTERS=1`,\n"
                  "or on a CPU that has counters of its own, as under --mode kvm.");
        return;
    }
    prof_print("Source: %s.\n", prof_host.counters->name);
    if (prof_counters.cycles_are_clock)
        prof_print("Cycles are the clock's, since no counter is left for them.\n");
    else if (prof_host.counters->is_simulated)
        prof_print("Cycles are the model's%s.\n",
                   prof_counters.preset == PROF_PRESET_BRANCH
                       ? ". Direct jumps, calls and returns are not branches"
                       : ", one an instruction plus stalls, and not the clock's");
}

void prof_counters_print_setting(void)
{
    if (!prof_counting) {
        prof_print("Counters are off. Choose icache, dcache, cache, branch or stalls.\n");
        return;
    }
    prof_print("Every section counts the events of %s, and Sections shows them:\n",
               prof_preset_names[prof_counters.preset]);
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
        prof_print("  %s%s\n", prof_counter_name(counter),
                   prof_counter_works(counter) ? "" : " n/a");
    print_counter_source();
}

void prof_counters_print_command(struct prof_text command, const struct prof_task_reading *before)
{
    struct prof_task_reading after;
    prof_counters_read_task(&after);
    if (after.generation != before->generation || after.counts.wraps != before->counts.wraps) {
        prof_note("The command has no counts: %s.",
                  after.generation != before->generation
                      ? "the preset was changed while it ran"
                      : "a counter may have wrapped twice between readings");
        return;
    }
    uint64_t *events = after.counts.events;
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
        events[counter] -= before->counts.events[counter];
    prof_print(PROF_BOLD "Events of %.*s" PROF_PLAIN "\n", PROF_TEXT_ARGS(command));
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++) {
        prof_print("  %-20s %15s", prof_counter_name(counter), count_text(events, counter).text);
        if (counter != PROF_CYCLES_COUNTER && prof_counter_works(counter))
            prof_print(" %10s %s", ratio_text(events, counter).text,
                       ratio_for_counter(counter).phrase);
        prof_print("\n");
    }
    prof_counters_print_footer();
}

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

void prof_counters_print_heading(void)
{
    for (uint32_t line = 0; line < 2; line++) {
        prof_print(PROF_BOLD "%-*s", PROF_COUNTS_LABEL_COLUMNS, line ? "Events" : "");
        for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
            print_name_part(prof_counter_name(counter), line == 0);
        prof_print(PROF_PLAIN "\n");
    }
    prof_print(PROF_DIM "%-*s", PROF_COUNTS_LABEL_COLUMNS, "  ratios are");
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
        prof_print(PROF_COUNTS_CELL, ratio_for_counter(counter).heading);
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
                                         ? quotient_text(events[counter], 1, units).text
                                         : count_unknown.text);
    prof_print("\n");
}

void prof_counters_print_section(uint32_t section)
{
    const struct prof_section *entry = &prof_sections.sections[section];
    struct prof_section_counts sum;
    prof_counters_of_section(section, &sum);
    print_counts_label("", entry->name);
    for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
        prof_print(PROF_COUNTS_CELL,
                   sum.calls ? count_text(sum.events, counter).text : count_unknown.text);
    prof_print("\n");
    if (!sum.calls)
        return;
    if (prof_counters.counted) {
        print_counts_label("  ", "ratio");
        for (uint32_t counter = 0; counter < PROF_COUNTERS; counter++)
            prof_print(PROF_COUNTS_CELL, ratio_text(sum.events, counter).text);
        prof_print("\n");
    }
    print_counts_per("call", sum.events, sum.calls);
    /* Which of the work was done in a spoiled call is not known. */
    for (uint32_t unit = 0; unit < PROF_MAX_UNITS; unit++)
        if (sum.work[unit])
            print_counts_per(entry->units[unit], sum.events,
                             sum.spoiled_calls ? 0 : sum.work[unit]);
}

void prof_counters_print_footer(void)
{
    print_counter_source();
    if (prof_session.active && prof_counters.counted)
        prof_note("Sampling is on, and the events of its ticks are in these counts.");
}
