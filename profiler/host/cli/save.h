/* How `run` and `record` end: a capture becomes a result folder and a report. */
#ifndef HOST_SAVE_H
#define HOST_SAVE_H

#include "profiler/host/cli/options.h"
#include "profiler/host/result/result.h"

struct outcome {
    struct capture *capture; /* its images have been named */
    const struct machine *machine;
    struct run_facts facts;
    bool has_failed; /* so it must not replace a good result */
};

/* Returns the exit status. */
int save_and_report(struct outcome *outcome, const char *folder);

#endif
