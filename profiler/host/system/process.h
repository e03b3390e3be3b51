/* Child processes and signals. No child goes through a shell, and none outlives the launcher. */
#ifndef HOST_PROCESS_H
#define HOST_PROCESS_H

#include "profiler/host/system/message.h"

/* A command is a GStrvBuilder of its words. Running it empties it. */
#define command_add(command, ...) g_strv_builder_add_many(command, __VA_ARGS__, NULL)
G_GNUC_PRINTF(2, 3) void command_printf(GStrvBuilder *command, const char *format, ...);

/* Starts a program with no input, and with `output` as its standard output and error. It is in a
 * process group of its own, out of reach of the terminal's Ctrl-C. Returns -1 and sets `error`. */
GPid process_start(GStrvBuilder *command, int output, GError **error);

/* In place of `output`: the program shares the launcher's streams and process group. */
#define IN_FOREGROUND (-1)

/* Returns the exit status, or STATUS_SIGNAL plus the signal that ended the process. */
int process_wait(GPid process);

/* Runs a program to its end and appends all that it prints to `output`. Returns as process_wait
 * does, or -1 and sets `error`. A caught signal ends the program, and then the launcher. */
int process_run(GStrvBuilder *command, GString *output, GError **error);

/* From the first call on, SIGINT, SIGTERM and SIGHUP wait to be taken. The result is for poll. */
int signals_catch(void);

/* They end the launcher again, at once if one waits. */
void signals_release(void);

/* Returns 0 if none waits. */
int signals_take(void);

#endif
