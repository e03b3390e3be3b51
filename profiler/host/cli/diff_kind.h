/* diff --of: another kind than time, which only the capture has. */
#ifndef HOST_DIFF_KIND_H
#define HOST_DIFF_KIND_H

#include "profiler/host/result/load.h"

/* Replaces the result's times, stacks and warnings. If it lacks the kind, the program ends. */
void result_take_kind(struct result *result, const char *kind);

#endif
