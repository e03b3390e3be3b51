/* Compares two results by each function's own time in one repeat, and tells change from noise.
 *
 * A function that holds n of N samples has a binomial count, of variance n (1 - n/N). A change is
 * real if it is so many standard deviations that two runs of the same code would show one, in any
 * row of the whole table, once in a thousand comparisons. */
#ifndef HOST_COMPARE_H
#define HOST_COMPARE_H

#include "profiler/host/result.h"

struct change {
    const char *function, *module;
    bool is_ambiguous; /* several modules have a function of this name */
    bool is_new;       /* the old result does not hold it at all */
    double old_ns, new_ns;
    double margin_ns; /* a smaller difference may be noise */
};

struct comparison {
    struct change *changes; /* the largest difference first */
    size_t count;
    struct change total; /* all but idle */
};

/* The changes point into the results. Both must have samples that are not idle. */
void compare_results(const struct result *old, const struct result *new,
                     struct comparison *comparison);

bool is_slower(const struct change *change);
bool is_faster(const struct change *change);

/* For one of the changes, or for the total. */
bool is_regression(const struct comparison *comparison, const struct change *change,
                   double percent);

#endif
