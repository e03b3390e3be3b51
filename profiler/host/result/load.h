/* A result folder as `diff` reads it. */
#ifndef HOST_LOAD_H
#define HOST_LOAD_H

#include "profiler/host/result/function_times.h"
#include "profiler/host/result/result.h"

struct result {
    const char *folder;
    struct run_facts facts;
    struct function_times times;
    GString *stacks;     /* profile.folded, or NULL */
    GPtrArray *warnings; /* each a reason to doubt the times */
    bool has_facts;      /* its result.txt is that of its CSV; else it counts as one run */
    bool shows_repeats;  /* its exports tell that they are the sum of several runs */
    bool omits_profiler_time;
    double profiler_percent; /* of all time, if it is left out */
};

/* Also reads a folder made by `extract` or `boot`. One that cannot be read ends the program. */
void result_load(const char *folder, struct result *result);

/* Takes the loading of the module out of the times, if `run` of release 1.0 left it in. */
void result_drop_loader(struct result *result);

#endif
