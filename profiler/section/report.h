/* The Sections report. It needs the library's lock. */
#ifndef PROF_SECTION_REPORT_H
#define PROF_SECTION_REPORT_H

#include "profiler/section/summary.h"

/* Prints the rows that are `shown`. The time of the others goes to `Other`. */
enum prof_status prof_report_sections(const struct prof_section_summary *summary,
                                      enum prof_time_unit unit);

/* What is set, what went wrong and what would mislead. */
void prof_print_section_notes(const struct prof_section_summary *summary);

#endif
