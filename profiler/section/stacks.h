/* Gives each task a stack of open calls, and carries it through switches and interrupts.
 * Interrupts are off in all of these. */
#ifndef PROF_SECTION_STACKS_H
#define PROF_SECTION_STACKS_H

#include "profiler/section/clock.h"

/* The running task's stack, which it gets on first use. NULL if there is none to spare. */
struct prof_call_stack *prof_take_call_stack(struct prof_section_cpu *cpu,
                                             struct prof_timestamp now);

/* Notes that the running task uses markers: its time outside sections is then `Other`. */
void prof_mark_task(struct prof_section_cpu *cpu, struct prof_timestamp now);

/* Undoes that, until the task meets a marker again. Interrupts may be on. */
void prof_unmark_task(void);

/* Adds that time so far to the CPU's, if the task is in no section. */
void prof_flush_other(struct prof_section_cpu *cpu, struct prof_timestamp now);

void prof_add_other(struct prof_section_cpu *cpu, uint64_t cycles);

/* A call that is open at a reset counts whole. This notes its `before_reset` part, which becomes
 * `Other` when it ends, so that `Total` holds all of it. */
void prof_catch_up_with_reset(struct prof_call_stack *stack);

/* For prof_task_switch, prof_interrupt_begin and prof_interrupt_end. */
void prof_sections_switch(uint32_t cpu, struct prof_task *task) __attribute__((nonnull));
void prof_sections_interrupt(uint32_t cpu, bool entering);

#endif
