/* The time that a tally's samples stand for.
 *
 * While no tick is lost, each sample is one period. But ticks are lost unevenly: plain emulation
 * can lose six times as many on a busy CPU as on an idle one. So then, where the port reports task
 * switches, the busy samples share the busy time by the clock, and the idle ones the idle time. */
#ifndef PROF_REPORT_TIMES_H
#define PROF_REPORT_TIMES_H

#include "profiler/report/tally.h"

/* True if the port reports the task switches of every CPU in the tally. */
bool prof_tasks_are_timed(const struct prof_tally *tally);

/* Sets the worths of a tally that has been counted. */
void prof_weigh_samples(struct prof_tally *tally);

/* The CPU time of this many samples; 0 if the port cannot tell. */
uint64_t prof_worth_ns(const struct prof_worth *worth, uint64_t samples);

/* The same, of busy samples. */
uint64_t prof_samples_to_ns(const struct prof_tally *tally, uint64_t samples);

/* Gives the clock's idle share, if lost ticks have moved the samples' away from it. */
void prof_note_idle_by_clock(const struct prof_tally *tally);

#endif
