/* The sets of events that `Counters` offers, and their counts as plain data. */
#ifndef PROF_PROFILE_COUNTERS_H
#define PROF_PROFILE_COUNTERS_H

#include "profiler/base/sink.h"
#include "profiler/include/tickprof_port.h"

enum prof_preset {
    PROF_PRESET_ICACHE,
    PROF_PRESET_DCACHE,
    PROF_PRESET_CACHE,
    PROF_PRESET_BRANCH,
    PROF_PRESET_STALLS,
    PROF_PRESET_OFF
};

/* Cycles are the first of every preset's events. */
#define PROF_CYCLES_COUNTER 0
#define PROF_MAX_UNITS 4 /* kinds of work in one section */

extern const char *const prof_preset_names[]; /* ended by NULL */
extern const enum prof_event prof_preset_events[PROF_PRESET_OFF][PROF_COUNTERS];

/* As in reports and in sections.csv. */
extern const char *const prof_event_names[PROF_EVENT_KINDS];

struct prof_counter_setup {
    enum prof_preset preset;   /* with PROF_PRESET_OFF, the rest and all event counts are 0 */
    uint32_t counted;          /* a bit for each counter that the source counts on every CPU */
    uint32_t cycles_are_clock; /* the clock stands in for the counter of cycles */
    uint32_t is_simulated;
    char source[128];
};

/* The events of a section's calls that ran wholly under the present preset. */
struct prof_event_counts {
    uint64_t calls, recursive_calls;
    uint64_t spoiled_calls; /* left out: they began under another preset, or a counter wrapped */
    uint64_t events[PROF_COUNTERS];
    uint64_t work[PROF_MAX_UNITS];
    uint64_t sampled_calls; /* their events include those of the sampler's ticks */
};

/* False where the source cannot count the event: its value then means nothing. */
PROF_INLINE bool prof_counter_works(const struct prof_counter_setup *setup, uint32_t counter)
{
    return setup->counted >> counter & 1 ||
           (counter == PROF_CYCLES_COUNTER && setup->cycles_are_clock);
}

PROF_INLINE const char *prof_counter_name(const struct prof_counter_setup *setup, uint32_t counter)
{
    return prof_event_names[prof_preset_events[setup->preset][counter]];
}

PROF_INLINE struct prof_number prof_count_text(const struct prof_counter_setup *setup,
                                               const struct prof_event_counts *counts,
                                               uint32_t counter)
{
    if (!counts->calls || !prof_counter_works(setup, counter))
        return (struct prof_number){"n/a"};
    return prof_decimal(counts->events[counter], 0);
}

#endif
