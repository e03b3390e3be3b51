/* Runs the library's commands on a capture. It stands in for a kernel's profiler/library/. */
#ifndef HOST_REPORT_H
#define HOST_REPORT_H

#include "profiler/host/report/capture.h"
#include "profiler/include/tickprof_shell.h"
#include "profiler/library/report.h"

/* From now on prof_command and prof_show read this capture, and print on standard output. */
void report_open(struct capture *capture);

/* While `text` is not NULL, all that they print is appended to it instead. */
void report_divert(GString *text);

/* From now on SIGINT, SIGTERM and SIGHUP cancel the command that runs. */
void report_catch_signals(void);

/* The last of those since the call before, or 0. */
int report_take_signal(void);

#endif
