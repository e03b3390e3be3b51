/* The view of `tickprof annotate`: a function's source, then its instructions, with their shares.
 */
#ifndef HOST_ANNOTATE_H
#define HOST_ANNOTATE_H

#include "profiler/host/report/capture.h"
#include "profiler/profile/tally.h"

struct annotate_options {
    const char *function;
    const struct capture *capture;
    const char *result_folder; /* or NULL */
    const GPtrArray *source_folders;
    bool shows_all; /* even long stretches with no samples, and every inlined copy */
};

prof_view annotate_view;

#endif
