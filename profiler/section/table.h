/* The table of sections by name, and the list of what went wrong. Legal in an interrupt handler. */
#ifndef PROF_SECTION_TABLE_H
#define PROF_SECTION_TABLE_H

#include "profiler/section/state.h"

/* For prof_init and prof_exit. A small block gets small tables, or none. */
void prof_sections_init(void);
void prof_sections_exit(void);

/* Measures the markers' costs on the calling CPU. It leaves sections to be reset. */
void prof_sections_calibrate(void);

/* The section of that name, or PROF_NO_SECTION. The second makes it if there is room. */
uint32_t prof_section_find(const char *name);
uint32_t prof_section_make(const char *name);

/* prof_section_make, through the site's cache. */
uint32_t prof_section_of_site(struct prof_marker *site);

/* Counts one more of a problem. `other` is a second name, or "". */
void prof_section_problem(enum prof_problem_kind kind, const char *name, const char *other);

/* Whether it has been used since it was cleared, is open or has a setting. */
bool prof_section_is_needed(uint32_t index);

/* The rest need the sections' lock. */

/* Makes every marker look at its section and at the settings again. */
void prof_sections_changed(void);

/* Forgets the section's figures, on every CPU. */
void prof_section_clear(struct prof_section *section);

/* PROF_NO_SECTION stands for any. */
bool prof_section_is_excluded(uint32_t inner, uint32_t outer);

#endif
