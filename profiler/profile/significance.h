/* How far chance alone moves a share, or the difference between two times. */
#ifndef PROF_PROFILE_SIGNIFICANCE_H
#define PROF_PROFILE_SIGNIFICANCE_H

#include <stdbool.h>
#include <stdint.h>

/* A profile: its samples, each of which stands for an equal part of its time. */
struct prof_extent {
    uint32_t samples;
    uint64_t ns;
};

struct prof_comparison {
    struct prof_extent before, after;
    uint32_t tests;    /* the table's rows that are testable */
    bool has_no_floor; /* else a change under 1 % is always noise */
};

/* Rows with fewer samples cannot be marked, so they need not make the test harder for the rest. */
bool prof_is_testable(uint64_t samples_before, uint64_t samples_after);

/* Half the width of the 95 % interval of part/whole, in hundredths of a percent. */
uint64_t prof_margin(uint64_t part, uint64_t whole);

/* The change in time that chance exceeds, in any of the table's rows, at most once in a hundred
 * tables. UINT64_MAX for a row that is not testable. */
uint64_t prof_noise_ns(const struct prof_comparison *comparison, uint32_t samples_before,
                       uint32_t samples_after);

#endif
