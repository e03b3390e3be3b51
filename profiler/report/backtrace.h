/* A stack, by the tick's own unwinder, for a fault or a breakpoint. */
#ifndef PROF_REPORT_BACKTRACE_H
#define PROF_REPORT_BACKTRACE_H

#include "profiler/include/tickprof_port.h"

/* Prints one line a frame. It takes no lock, so it is legal wherever the port's `write` is. */
void prof_print_backtrace(const struct prof_context *context);

#endif
