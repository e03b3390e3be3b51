/* The table of sections by name, and the list of what went wrong. Legal in an interrupt handler. */
#ifndef PROF_SECTION_TABLE_H
#define PROF_SECTION_TABLE_H

#include "profiler/section/gate.h"

/* For prof_init and prof_exit. A small block gets small tables, or none. */
void prof_sections_init(void);
void prof_sections_exit(void);

/* Measures the markers' costs on the calling CPU, whose gate alone is open. Interrupts are off. */
void prof_sections_calibrate(struct prof_section_cpu *cpu);

/* All that has been measured, in the arena. NULL if that has run out, or there are no sections.
 * Spans are many, so they come only on request. It needs the library's lock. */
const struct prof_section_profile *prof_sections_snapshot(struct prof_arena *arena,
                                                          bool with_spans);

/* The section of the marker's name, made if it is new. PROF_NO_SECTION if there is no room. */
uint32_t prof_section_of_marker(struct prof_marker *marker);

/* Counts one more of a problem. `other` is a second name, or "". */
void prof_section_problem(enum prof_problem_kind kind, const char *name, const char *other);

/* ---- Under the sections' lock ---- */

/* Makes every marker look at its section and at the settings again. */
void prof_sections_changed(void);

/* Forgets the section's statistics, on every CPU. */
void prof_section_clear(struct prof_section *section);

/* Whether a task is in it. */
bool prof_section_is_open(uint32_t index);

/* Whether it has been used since it was cleared, is open or has a setting. */
bool prof_section_is_needed(uint32_t index);

/* PROF_NO_SECTION stands for any. */
bool prof_section_is_excluded(uint32_t inner, uint32_t outer);

/* ---- What commands change, under the library's lock ---- */

/* Forgets all statistics, frames, spans and problems. Probes, exclusions and breaks stay. */
void prof_sections_reset(void);

/* Forgets one section's statistics and all that was set for it. Its time becomes `Other`. */
void prof_section_remove(uint32_t index);

/* False if there are PROF_MAX_EXCLUSIONS already. */
bool prof_section_exclude(uint32_t inner, uint32_t outer);

void prof_section_set_interrupts(uint32_t section);

/* Sets or clears one of the PROF_SLOW_FOR_* reasons. */
void prof_sections_set_slow(uint32_t reason, bool on);

#endif
