/* Keeps a function's time apart from its caller's where only one build inlined it. */
#ifndef HOST_DIFF_INLINED_H
#define HOST_DIFF_INLINED_H

#include "profiler/host/result/load.h"

/* `by_symbol` compares the two as they were read. Where a result has its capture, a function's
 * inlined copies count in its own row if that explains a change. Returns whether any time moved. */
bool split_inlined_functions(struct result *results[2], const struct prof_diff *by_symbol);

#endif
