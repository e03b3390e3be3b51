/* The sets of events that `Counters` offers, and the names of the events. */
#ifndef PROF_COUNTER_PRESETS_H
#define PROF_COUNTER_PRESETS_H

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

extern const char *const prof_preset_names[]; /* ended by NULL */
extern const enum prof_event prof_preset_events[PROF_PRESET_OFF][PROF_COUNTERS];

/* As in reports and in sections.csv. */
extern const char *const prof_event_names[PROF_EVENT_KINDS];

#endif
