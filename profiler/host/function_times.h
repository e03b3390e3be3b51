/* The time of each function, read from profile.csv. */
#ifndef HOST_FUNCTION_TIMES_H
#define HOST_FUNCTION_TIMES_H

#include "profiler/host/buffer.h"

struct function_time {
    char *function, *module;
    double samples, nanoseconds; /* in the function itself */
};

struct function_times {
    struct function_time *rows; /* without idle, sorted by function and then module */
    size_t count;
    double busy_samples, busy_nanoseconds, idle_samples;
};

/* Returns NULL, or what is wrong with the file, to be freed. */
char *function_times_parse(const struct buffer *csv, struct function_times *times);
void function_times_free(struct function_times *times);

#endif
