/* Compares two profiles function by function, and tells change from noise. Both ProfDiff and
 * `tickprof diff` print this. */
#ifndef PROF_PROFILE_DIFF_H
#define PROF_PROFILE_DIFF_H

#include "profiler/profile/significance.h"
#include "profiler/profile/tally.h"

enum prof_time_kind {
    PROF_TIME_SELF,
    PROF_TIME_TOTAL /* with all that the function calls */
};

extern const char *const prof_time_kind_names[]; /* ended by NULL */

struct prof_function_time {
    const char *name, *module; /* the module is "" if there is none */
    uint32_t samples[2];       /* these two by enum prof_time_kind */
    uint64_t ns[2];            /* of a recording, its events; of a weighted kind, its weights */
    uint64_t calls;            /* only a recording knows them */
};

/* One side of a comparison. Idle is in its extent, but is not among the functions. */
struct prof_function_times {
    struct prof_function_time *functions;
    size_t count;
    struct prof_extent extent;
    bool is_weighted; /* then its samples and extent mean nothing */
    uint64_t error;   /* as a kind's */
};

enum prof_side {
    PROF_BEFORE,
    PROF_AFTER
};

struct prof_change {
    struct prof_hash_entry entry;
    const char *name, *module;
    bool name_is_shared;    /* several modules have a function of this name */
    const uint32_t *number; /* for a view to set; see label.h */
    bool is_sum;            /* on some side, of several functions that cannot be told apart */
    bool is_marked;         /* the change is larger than the noise */
    bool is_present[2];     /* these four by enum prof_side */
    uint64_t samples[2];
    uint64_t ns[2], calls[2];
    uint64_t noise_ns; /* UINT64_MAX if the samples are too few to tell */
};

struct prof_diff {
    enum prof_time_kind time;
    /* Two runs of the same work mark a row in one comparison of 100. A gate, which may fail a
     * build, has odds of 1,000. */
    bool is_gate;
    bool has_no_floor; /* else no change under 1 % is marked */
    bool is_counted;   /* self times are exact counts, so they have no sampling noise */
    /* By side, in hundredths of a percent: how much of its times may be the cost of sampling. */
    uint32_t overhead[2];

    /* Results. They point to the names of the two sides. */
    struct prof_ranked *changes; /* the marked ones first, then by the size of the change */
    size_t count, marked;
    size_t left_out;        /* sums, whose total times are unknown */
    struct prof_change all; /* all busy time */
};

#define PROF_LEFT_OUT_NOTE "rows left out: %zu, each of several functions whose totals overlap"

/* Fills `times` from a tally, in its scratch memory. False if that has run out. */
bool prof_gather_times(const struct prof_tally *tally, struct prof_function_times *times);

/* A name that each side has once is the same function, even if its module was renamed. Other
 * functions match by module and name. False if scratch memory has run out. */
bool prof_compare(struct prof_arena *arena, const struct prof_function_times *before,
                  const struct prof_function_times *after, struct prof_diff *diff);

#endif
