/* What the views and exports by function have in common. */
#ifndef PROF_REPORT_FUNCTIONS_H
#define PROF_REPORT_FUNCTIONS_H

#include "profiler/report/tally.h"

#define PROF_ALL_IDLE_MESSAGE "Every sample was idle.\n"

/* The tally's functions but idle, hottest first. NULL if scratch memory has run out. */
struct prof_ranked *prof_rank_functions(const struct prof_tally *tally, bool by_total,
                                        size_t *count);

/* The name of its image, or "" if it has none. */
const char *prof_function_module(const struct prof_function *function);

/* Half the width of the 95 % interval of part/whole, in hundredths of a percent. */
uint64_t prof_margin(uint64_t part, uint64_t whole);

/* Prints a view's title with what its shares are of, and the idle share. */
void prof_print_heading(const struct prof_tally *tally, const char *title);

#endif
