/* Counts as text. An event that was not counted is "n/a", and so is a ratio that needs it. */
#ifndef PROF_COUNTER_RATIOS_H
#define PROF_COUNTER_RATIOS_H

#include "profiler/core/print.h"
#include "profiler/counter/counters.h"

#define PROF_NOT_COUNTED "n/a"
#define PROF_NO_COUNTER PROF_COUNTERS

/* An event's ratio to the most telling other one of its preset. */
struct prof_ratio {
    uint32_t base;  /* a counter, or PROF_NO_COUNTER */
    uint32_t times; /* 100 makes it a percentage */
    const char *heading, *phrase;
};

struct prof_ratio prof_ratio_of(uint32_t counter);

struct prof_number prof_count_text(const uint64_t events[PROF_COUNTERS], uint32_t counter);
struct prof_number prof_ratio_text(const uint64_t events[PROF_COUNTERS], uint32_t counter);

/* value * times / over. A large one has no decimals, and what is not 0 never looks like it. */
struct prof_number prof_quotient_text(uint64_t value, uint64_t times, uint64_t over);

#endif
