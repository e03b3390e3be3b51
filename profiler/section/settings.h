/* What commands change about sections. Sections must exist, and are given by index. */
#ifndef PROF_SECTION_SETTINGS_H
#define PROF_SECTION_SETTINGS_H

#include "profiler/section/state.h"

/* Forgets all figures, frames, spans and problems. Probes, exclusions and breaks stay. */
void prof_sections_reset(void);

/* Forgets one section's figures and all that was set for it. Its time becomes `Other`. */
void prof_section_remove(uint32_t index);

/* False if there are PROF_MAX_EXCLUSIONS already. */
bool prof_section_exclude(uint32_t inner, uint32_t outer);

void prof_section_set_break(uint32_t section, bool breaks);
void prof_section_set_interrupts(uint32_t section);

/* Sets or clears one of the PROF_GENERAL_FOR_* reasons. */
void prof_sections_set_general(uint32_t reason, bool on);

#endif
