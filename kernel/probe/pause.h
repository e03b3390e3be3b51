/* SectionBreak: a task pauses in a trap, on its own stack, where it can wait like any other. */
#ifndef KERNEL_PROBE_PAUSE_H
#define KERNEL_PROBE_PAUSE_H

#include "kernel/probe/state.h"

extern const struct prof_command section_go_command;

/* The library's hook for a marker: makes the place that it returns to trap. */
void pause_on_return(uint32_t section, uint64_t return_address);

/* Takes that trap out again. It needs the lock. */
void pause_abandon(struct probe_thread *thread);

/* Shows where the task is and waits for the user, who may end it. No time passes for its sections.
 * Interrupts are off before and after, and no lock is held. */
void pause_task(struct probe_thread *thread, const struct interrupt_frame *frame);

/* Lets the tasks go on that are paused at this section. */
void pause_release_at(const char *name);

#endif
