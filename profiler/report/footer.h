/* The lines under a report: where the time went, how much was sampled, and what would mislead. */
#ifndef PROF_REPORT_FOOTER_H
#define PROF_REPORT_FOOTER_H

#include "profiler/report/tally.h"

/* "CPU 0: idle 75.00%, tasks 25.00% (zlib 25.00%)" for each CPU, and for all together. */
void prof_print_cpu_lines(const struct prof_tally *tally);

/* What a report's shares are made of, which decides what can mislead. */
enum prof_shares {
    PROF_SHARES_OF_BUSY_SAMPLES,
    PROF_SHARES_OF_ALL_SAMPLES,
    PROF_SHARES_BY_CLOCK
};

/* "2000 samples at 1000 Hz, 0 missed", a note for each thing that would mislead, and the clock's
 * line. With `shows_stacks`, the notes cover callers too. */
void prof_print_footer_for(const struct prof_tally *tally, bool shows_stacks,
                           enum prof_shares shares);

/* The usual one, which ends every view. */
PROF_INLINE void prof_print_footer(const struct prof_tally *tally, bool shows_stacks)
{
    prof_print_footer_for(tally, shows_stacks, PROF_SHARES_OF_BUSY_SAMPLES);
}

#endif
