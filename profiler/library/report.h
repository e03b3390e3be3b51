/* How commands get a profile to report on. In a kernel it is the live one (report.c). The launcher
 * has its own version of these calls, and of block.h's, for a profile read from a capture. */
#ifndef PROF_LIBRARY_REPORT_H
#define PROF_LIBRARY_REPORT_H

#include "profiler/view/view.h"

/* What views remember between commands. Use it between prof_report_begin and prof_report_end. */
extern struct prof_view_state prof_view_state;

/* Takes the lock and pauses sampling, until prof_report_end. `out` is the console. */
enum prof_status prof_report_begin(struct prof_report *report);
void prof_report_end(void);

/* Each adds to the profile what few reports need. False if scratch memory has run out. */
bool prof_report_add_sections(bool with_spans);
bool prof_report_add_code_sums(void);

/* Sampling does not resume at the end. */
void prof_report_stop(void);

/* All of the above around one view. With no samples it prints "No Profiler Statistic", and returns
 * PROF_ERROR_NO_SAMPLES. */
enum prof_status prof_show(const struct prof_filter *filter, prof_view *view, const void *options);

struct prof_top_command {
    enum prof_status (*run)(const struct prof_top_command *command);
    const void *argument;
};

/* ProfTop. It runs `command`, if there is one, without the lock. */
enum prof_status prof_show_top(const struct prof_filter *filter,
                               const struct prof_top_command *command);

#endif
