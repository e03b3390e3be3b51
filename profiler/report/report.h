/* The reports behind the sampling commands. Each takes the lock and prints its own errors. */
#ifndef PROF_REPORT_REPORT_H
#define PROF_REPORT_REPORT_H

#include "profiler/report/tally.h"

struct prof_address_options {
    uint32_t least_hits;
    bool leave_running;
    bool group;
};

/* ProfRep. */
enum prof_status prof_report_addresses(const struct prof_address_options *options);

struct prof_function_options {
    uint32_t top;
    bool by_total;
    bool brief; /* leaves out the kernel's callers of modules that have no time of their own */
    bool with_cpu_lines;
};

/* ProfFuncs. */
enum prof_status prof_report_functions(const struct prof_filter *filter,
                                       const struct prof_function_options *options);

/* ProfTasks. */
enum prof_status prof_report_tasks(const struct prof_filter *filter);

/* ProfStatus. */
enum prof_status prof_report_status(void);

#endif
