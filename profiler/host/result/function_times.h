/* The time of each function, read from profile.csv. */
#ifndef HOST_FUNCTION_TIMES_H
#define HOST_FUNCTION_TIMES_H

#include "profiler/host/system/message.h"
#include "profiler/profile/diff.h"

#define FUNCTION_TIMES_HEADER "function,module,self_samples,total_samples,self_ns,total_ns\n"

struct function_times {
    GArray *functions; /* struct prof_function_time, without idle; a recording's, without what comes
                          before the kernel */
    uint64_t busy_samples, busy_ns, idle_samples;
    char *unit; /* NULL for time; else a recording's, whose counts stand for the nanoseconds */
    char *kind; /* as --of gave it, or NULL. A weighted one has a `unit` too */
    uint64_t all_ns,
        error;            /* of such a kind: all the time that was sampled; as struct prof_kind's */
    bool has_totals;      /* depth 0 records none */
    GString *as_exported; /* the rows with the export's separators and quotes, and no line ends */
};

/* Returns NULL, or what is wrong with the file, to be freed. */
char *function_times_parse(const char *csv, struct function_times *times);

#endif
