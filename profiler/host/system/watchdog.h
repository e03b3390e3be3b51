/* Keeps a standard output or error that nobody reads from holding the launcher for ever.
 *
 * Once a signal waits or the deadline has passed, a stream that stays full for two seconds is
 * replaced by /dev/null. The write that was blocked then ends, and the launcher goes on to stop. */
#ifndef HOST_WATCHDOG_H
#define HOST_WATCHDOG_H

#include <stdbool.h>

/* Call it once, with the signals blocked. */
void watchdog_start(void);

/* In seconds from now. */
void watchdog_set_deadline(double seconds);

bool watchdog_has_dropped_output(void);

#endif
