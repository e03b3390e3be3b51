/* Starts, pauses and stops the live profile. All of it needs the library's lock. */
#ifndef PROF_RECORD_SESSION_H
#define PROF_RECORD_SESSION_H

#include "profiler/record/recorder.h"

#define PROF_DEFAULT_HZ 1000

/* Its samples, tasks and times are up to date only while it is paused or stopped. */
extern struct prof_profile prof_live;

enum prof_status prof_session_init(void);
void prof_session_exit(void);
/* Tells the profile which kind of tick the port has now. */
void prof_session_note_timer(void);

/* The deepest stacks that leave the arrays a useful number of samples; at most 63. */
uint32_t prof_advised_depth(void);

/* Clears the samples, and leaves the new profile paused. If it cannot, it prints why in the
 * command's name, and a running profile goes on. `with` is as in Prof, or NULL. */
enum prof_status prof_session_start(const char *command, uint32_t depth, uint32_t cpu,
                                    uint32_t rate_hz, const struct prof_text *with);

/* Closes every gate, waits for ticks in flight, stops the clock and brings the profile up to date.
 * If it is not running, it is only brought up to date. */
void prof_session_pause(void);
void prof_session_resume(void);
void prof_session_stop(void);
/* Stops a profile that is paused. */
void prof_session_end(void);

#endif
