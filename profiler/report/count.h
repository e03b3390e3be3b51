/* The pass over the samples that fills a tally. */
#ifndef PROF_REPORT_COUNT_H
#define PROF_REPORT_COUNT_H

#include "profiler/report/tally.h"

/* Needs the CPUs' quotas and chosen tasks set. False if scratch memory has run out. */
bool prof_count_samples(struct prof_tally *tally);

#endif
