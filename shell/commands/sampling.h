/* What the commands that read samples have in common. */
#ifndef PROF_SHELL_COMMANDS_SAMPLING_H
#define PROF_SHELL_COMMANDS_SAMPLING_H

#include "profiler/library/report.h"
#include "shell/command.h"

/* The two parameters `cpu` and `task`, which stand together in a view's array. */
#define PROF_FILTER_PARAMETERS                                                                     \
    PROF_PARAMETER(CPU, "cpu_num", "Only this CPU's samples", .alias = "cpu",                      \
                   .preset = PROF_ALL_CPUS, .named_only = true),                                   \
        PROF_PARAMETER(TEXT, "task", "Only the tasks of this name or id", .named_only = true)

/* Reads them, given the index of the first. */
PROF_INLINE struct prof_filter prof_argument_filter(const struct prof_arguments *arguments,
                                                    uint32_t first)
{
    return (struct prof_filter){.cpu = prof_argument_number(arguments, first),
                                .task = prof_argument_text(arguments, first + 1)};
}

/* The same and `inline`, for a view of functions. */
#define PROF_FRAME_PARAMETER_COUNT 3
#define PROF_FRAME_PARAMETERS                                                                      \
    PROF_FILTER_PARAMETERS,                                                                        \
        PROF_PARAMETER(SWITCH, "inline", "Show inlined functions; OFF gives whole symbols",        \
                       .preset = 1, .named_only = true)

PROF_INLINE struct prof_filter prof_argument_frame_filter(const struct prof_arguments *arguments,
                                                          uint32_t first)
{
    return (struct prof_filter){.cpu = prof_argument_number(arguments, first),
                                .task = prof_argument_text(arguments, first + 1),
                                .by_symbol = !prof_argument_number(arguments, first + 2)};
}

/* The group's commands that other files hold. */
extern const struct prof_command prof_start_command, prof_stop_command, prof_profile_command;
extern const struct prof_command prof_status_command, prof_functions_command, prof_tasks_command;
extern const struct prof_command prof_counts_command;

#endif
