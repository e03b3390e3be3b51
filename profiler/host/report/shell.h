/* Lines of commands for a report. Both need report_open, and return the exit status. */
#ifndef HOST_SHELL_H
#define HOST_SHELL_H

#include "profiler/host/system/message.h"

/* Each string may hold several lines. The first error stops them. */
int shell_run_lines(const GPtrArray *texts);

/* From standard input, to its end or to Exit. At a terminal it prompts, and goes on after errors.
 */
int shell_read_lines(void);

#endif
