/* The lines under a report: where the time went, how much was sampled, and what would mislead. */
#ifndef PROF_REPORT_FOOTER_H
#define PROF_REPORT_FOOTER_H

#include "profiler/report/tally.h"

/* "CPU 0: idle 75.00%, tasks 25.00% (zlib 25.00%)" for each CPU, and for all together. */
void prof_print_cpu_lines(const struct prof_tally *tally);

/* "2000 samples at 1000 Hz, 0 missed", a note for each thing that would mislead, and the clock's
 * line. With `shows_stacks`, the notes cover callers too. Where shares are of all time, up to
 * `negligible_busy` busy samples round to nothing, and need no note that they are few. */
void prof_print_footer_ignoring(const struct prof_tally *tally, bool shows_stacks,
                                uint32_t negligible_busy);

/* The same for shares of busy time. It ends every view. */
PROF_INLINE void prof_print_footer(const struct prof_tally *tally, bool shows_stacks)
{
    prof_print_footer_ignoring(tally, shows_stacks, 0);
}

#endif
