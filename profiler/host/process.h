/* Child processes and signals. No child goes through a shell, and none outlives the launcher. */
#ifndef HOST_PROCESS_H
#define HOST_PROCESS_H

#include <sys/types.h>

#include "profiler/host/buffer.h"

/* Starts a program with no input, and with `output` as its standard output and error. It is in a
 * process group of its own, out of reach of the terminal's Ctrl-C. Returns -1 and sets errno. */
pid_t process_start(const struct words *command, int output);

/* Returns the exit status, or STATUS_SIGNAL plus the signal that ended the process. */
int process_wait(pid_t process);

/* Runs a program to its end and adds all that it prints to `output`. Returns as process_wait does,
 * or -1 and sets errno. A caught signal ends the program, and then the launcher. */
int process_run(const struct words *command, struct buffer *output);

/* From the first call on, SIGINT, SIGTERM and SIGHUP wait to be taken. The result is for poll. */
int signals_catch(void);

/* Returns 0 if none waits. */
int signals_take(void);

double seconds_now(void);

#endif
