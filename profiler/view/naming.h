/* Functions by name: finding the one that a user means, and printing one so that it can be told
 * from its namesakes. */
#ifndef PROF_VIEW_NAMING_H
#define PROF_VIEW_NAMING_H

#include "profiler/core/format.h"
#include "profiler/report/tally.h"

/* Takes "f", "f.cold", "module:f" or "f (a.c)". It prints why if there is no one such function in
 * the tally; for a function that exists but has no samples the result is NULL with PROF_OK. */
enum prof_status prof_choose_function(const struct prof_tally *tally, struct prof_text name,
                                      const struct prof_function **chosen);

/* Writes "f", or "module:f" where the name is shared, in at most `columns`; returns how many. */
uint32_t prof_output_function(struct prof_output *output, const struct prof_function *function,
                              uint32_t columns);
uint32_t prof_print_function(const struct prof_function *function, uint32_t columns);

/* One line: its name and module, and its total and own shares of the busy samples. */
void prof_print_function_summary(const struct prof_tally *tally,
                                 const struct prof_function *function);

#endif
