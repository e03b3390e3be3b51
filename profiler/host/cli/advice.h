/* What `run` says after its report, where the profile could mislead. */
#ifndef HOST_ADVICE_H
#define HOST_ADVICE_H

#include "profiler/host/result/result.h"

/* Needs report_open. */
void print_advice(const struct run_facts *facts);

#endif
