/* Short initialisers for the structs of tickprof_command.h. Further members may follow, by name. */
#ifndef PROF_BASE_DECLARE_H
#define PROF_BASE_DECLARE_H

/* (kind, name, help) */
#define PROF_PARAMETER(its_kind, its_name, ...)                                                    \
    {                                                                                              \
        .kind = PROF_PARAMETER_##its_kind, .name = (its_name), .help = __VA_ARGS__                 \
    }

/* (name, summary, example, run) */
#define PROF_COMMAND(its_name, its_summary, its_example, ...)                                      \
    {                                                                                              \
        .name = (its_name), .summary = (its_summary), .example = (its_example), .run = __VA_ARGS__ \
    }

#endif
