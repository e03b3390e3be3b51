/* SectionOsd: live bars, pinned over the console. Neither function may hold the library's lock. */
#ifndef PROF_SECTION_OVERLAY_H
#define PROF_SECTION_OVERLAY_H

#include "profiler/section/summary.h"

/* Where nobody watches, or the port cannot call back, each prints the bars in line. */
enum prof_status prof_overlay_start(enum prof_time_unit unit);
void prof_overlay_stop(void);

#endif
