/* What commands and reports do with event counters. */
#ifndef PROF_COUNTER_COUNTERS_H
#define PROF_COUNTER_COUNTERS_H

#include "profiler/core/text.h"
#include "profiler/counter/state.h"

/* Makes every section count these events from now on. Another preset than before drops the counts
 * so far, but not the times. Takes the library's lock, and prints its own errors. */
enum prof_status prof_counters_choose(enum prof_preset preset);

/* The calling task's events so far. Two readings of one generation can be subtracted. */
struct prof_task_reading {
    uint32_t generation; /* 0 while counters are off */
    struct prof_task_counts counts;
};

void prof_counters_read_task(struct prof_task_reading *reading);

/* ---- Reports. All but the first need `prof_counting`. ---- */

/* The preset and its source, or how to choose one. */
void prof_counters_print_setting(void);

/* What a command did since `before`. */
void prof_counters_print_command(struct prof_text command, const struct prof_task_reading *before);

/* The events of the sections that are shown. */
struct prof_section_summary;
void prof_counters_print_sections(const struct prof_section_summary *summary);

/* The source, and what would mislead. */
void prof_counters_print_footer(bool has_ticks);

/* The sum over all CPUs. */
void prof_counters_of_section(uint32_t section, struct prof_section_counts *sum);

/* False where the source cannot count the event: its value then means nothing. */
bool prof_counter_works(uint32_t counter);

const char *prof_counter_name(uint32_t counter);

/* "simulated", "hardware" or, with cycles alone, "clock". */
const char *prof_counter_source_kind(void);

#endif
