/* The figures of all CPUs added up, for reports to read. It needs the library's lock. */
#ifndef PROF_SECTION_SUMMARY_H
#define PROF_SECTION_SUMMARY_H

#include "profiler/core/print.h"
#include "profiler/section/state.h"

/* Times are cycles. */
struct prof_section_row {
    struct prof_section section; /* a copy */
    uint32_t index;              /* in the table of sections */
    uint32_t depth;
    const struct prof_section_row *parent;
    uint64_t calls, recursive_calls, overruns;
    uint64_t total, self, elapsed, in_parent, shortest, longest;
    uint64_t work[PROF_MAX_UNITS];
    bool exceeds_parent; /* it has time that is excluded from its parent, so is no share of it */
    bool is_open;        /* a task is in it now */
    bool shown;          /* at first, if it has been called */
};

struct prof_section_summary {
    struct prof_section_row **rows; /* each after its parent; the costlier of two siblings first */
    uint32_t count;
    uint64_t total; /* the time on the CPU of the tasks that use sections */
    struct prof_frames frames;
};

/* It lives in scratch memory. NULL if that has run out. Sections must exist. */
struct prof_section_summary *prof_summarize_sections(void);

enum prof_time_unit {
    PROF_UNIT_MS,
    PROF_UNIT_US,
    PROF_UNIT_NS,
    PROF_UNIT_CYCLES,
    PROF_UNIT_PERCENT
};

/* By enum prof_time_unit, and ended by NULL. */
extern const char *const prof_time_unit_names[];

struct prof_time_scale {
    enum prof_time_unit unit;
    uint64_t whole; /* what 100 percent is */
    bool fine;      /* milliseconds and percent get more decimals */
};

/* Makes the scale fine if this time needs it. */
void prof_time_scale_fit(struct prof_time_scale *scale, uint64_t cycles);

struct prof_number prof_time_text(const struct prof_time_scale *scale, uint64_t cycles);

/* Prints why there are no sections, if so. */
enum prof_status prof_require_sections(void);

#endif
