/* What the library's own commands use beyond tickprof_command.h. */
#ifndef PROF_SHELL_COMMAND_H
#define PROF_SHELL_COMMAND_H

#include "profiler/base/compiler.h"
#include "profiler/base/config.h"
#include "profiler/base/declare.h"
#include "profiler/base/text.h"
#include "profiler/include/tickprof_command.h"

/* The most commands and scripts that may run inside one another. */
#define PROF_MAX_NESTING 8

/* A word without the quotes around it. Escapes stay as typed. */
struct prof_text prof_word_unquoted(struct prof_text word);

/* Runs a line that is a slice of something larger, such as a script. */
enum prof_status prof_run_line(struct prof_text line, uint32_t nesting);

/* Prints that a line is over PROF_MAX_LINE. */
enum prof_status prof_fail_long_line(void);

#endif
