/* Running a line that is a slice of something larger, such as a script. */
#ifndef PROF_SHELL_RUN_H
#define PROF_SHELL_RUN_H

#include "shell/command.h"

enum prof_status prof_run_line(struct prof_text line, uint32_t nesting);

/* Prints that a line is over PROF_MAX_LINE. */
enum prof_status prof_fail_long_line(void);

#endif
