/* Short initialisers for the structs of tickprof_command.h. Further members may follow, by name.
 * A build without Help leaves out the texts that only Help prints. */
#ifndef PROF_BASE_DECLARE_H
#define PROF_BASE_DECLARE_H

#include "profiler/base/config.h"

/* (kind, name, help) */
#define PROF_PARAMETER(its_kind, its_name, ...)                                                    \
    {                                                                                              \
        .kind = PROF_PARAMETER_##its_kind, .name = (its_name),                                     \
        .help = !PROF_WITH_HELP ? "" : __VA_ARGS__                                                 \
    }

/* (name, summary, example, run) */
#define PROF_COMMAND(its_name, its_summary, its_example, ...)                                      \
    {                                                                                              \
        .name = (its_name), .summary = PROF_WITH_HELP ? (its_summary) : "",                        \
        .example = (its_example), .run = __VA_ARGS__                                               \
    }

#endif
