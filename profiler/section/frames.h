/* Frames: what each section took between one frame mark and the next. */
#ifndef PROF_SECTION_FRAMES_H
#define PROF_SECTION_FRAMES_H

#include "profiler/section/moment.h"

/* Closes the open frame, if there is one, and opens the next. Interrupts are off. */
void prof_close_frame(struct prof_section_cpu *cpu, struct prof_moment moment);

#endif
