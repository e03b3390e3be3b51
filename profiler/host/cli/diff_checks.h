/* Whether two results can be compared, and what a reader of their diff must know. */
#ifndef HOST_DIFF_CHECKS_H
#define HOST_DIFF_CHECKS_H

#include "profiler/host/cli/options.h"
#include "profiler/host/result/load.h"

/* Prints notes. If the results cannot be compared, or a gate would have to guess, it ends the
 * program, unless --force is given. */
void check_pair(const struct options *options, const struct result *old, const struct result *new);

/* True if both have simulated cycles that mean the same. If only nearly so, a note says why. */
bool check_cycles(const struct result *old, const struct result *new);

/* In hundredths of a percent: how much of the times may be the cost of sampling that `other` leaves
 * out. */
uint32_t sampling_overhead(const struct result *result, const struct result *other);

const char *describe_mode(const struct result *result);
bool is_exact(const struct result *result);

/* Entering and leaving a tick cannot be timed, so another rate or depth moves times by up to 1 %.
 */
bool have_same_ticks(const struct result *old, const struct result *new);

#endif
