/* The profile as a whole: its settings, its time, and pausing it. Its users hold the lock. */
#ifndef PROF_SAMPLE_SESSION_H
#define PROF_SAMPLE_SESSION_H

#include "profiler/sample/recorder.h"

#define PROF_DEFAULT_HZ 1000

struct prof_session {
    uint64_t number; /* counts the starts: 0 before the first */
    bool active;
    uint32_t depth;
    uint32_t cpu;     /* or PROF_ALL_CPUS */
    uint32_t rate_hz; /* 0 if the port's is unknown */
    uint64_t started_at;

    /* Up to the last pause or stop. */
    uint64_t cycles;
    uint64_t ticks_expected; /* on each CPU; 0 if unknown */

    uint64_t resumed_at;
};

extern struct prof_session prof_session;

enum prof_status prof_session_init(void);
void prof_session_exit(void);

/* Closes every gate, waits for ticks in flight and stops the clock; harmless when not active. */
void prof_session_pause(void);
void prof_session_resume(void);
void prof_session_stop(void);

/* Takes the lock and pauses, for work of the profiler's own that must stay out of the profile. */
enum prof_status prof_lock_and_pause(void);
void prof_resume_and_unlock(void);

bool prof_session_covers(uint32_t cpu);
uint64_t prof_ticks_missed(const struct prof_recorder *recorder);

/* In hundredths of a percent of the CPU's ticks. */
uint64_t prof_missed_share(const struct prof_recorder *recorder);
#define PROF_MANY_MISSED 500

/* How many samples of this depth one CPU's array holds, if a profile were started now. */
uint64_t prof_array_capacity(uint32_t depth);

/* The deepest stacks that leave the array a useful number of samples; at most 63. */
uint32_t prof_default_depth(void);

#endif
