/* How commands reach the live sections. */
#ifndef PROF_LIBRARY_SECTIONS_H
#define PROF_LIBRARY_SECTIONS_H

#include "profiler/view/section/view.h"

/* prof_lock and then prof_require_sections. It holds the lock only on success. */
enum prof_status prof_lock_sections(const char *command);

/* Prints why there are no sections, if so. It needs the lock. */
enum prof_status prof_require_sections(const char *command);

/* SectionOsd. Where nobody watches, or the port cannot call back, each prints the bars in line.
 * The first needs the library's lock. The second takes it, and may wait for the port. */
enum prof_status prof_overlay_start(enum prof_time_unit unit);
void prof_overlay_stop(void);

#endif
