/* Frames: what each section took between one frame mark and the next. Interrupts are off. */
#ifndef PROF_SECTION_FRAMES_H
#define PROF_SECTION_FRAMES_H

#include "profiler/section/moment.h"

enum prof_frame_closer {
    PROF_FRAME_BY_MARK,   /* PROF_FRAME */
    PROF_FRAME_BY_SECTION /* the begin of a section named `frame` */
};

/* Ends the open frame, if there is one, and opens the next. A loop may use both closers, so the
 * section's first begin after a mark belongs to the frame that the mark opened. */
void prof_close_frame(struct prof_section_cpu *cpu, struct prof_moment moment,
                      enum prof_frame_closer closer);

/* The running task has stood still for this long on the own clock, as at a break. */
void prof_leave_out_of_frame(const struct prof_section_cpu *cpu, uint64_t cycles);

#endif
