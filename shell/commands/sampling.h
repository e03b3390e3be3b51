/* What the commands that read samples have in common. */
#ifndef PROF_SHELL_COMMANDS_SAMPLING_H
#define PROF_SHELL_COMMANDS_SAMPLING_H

#include "profiler/report/tally.h"
#include "shell/command.h"

#define PROF_RATE_PARAMETER(is_named_only)                                                         \
    {                                                                                              \
        .name = "rate", .kind = PROF_PARAMETER_NUMBER, .min = 50, .max = 20000, .no_preset = true, \
        .named_only = (is_named_only), .help = "Ticks a second; 1000 unless the port's is fixed"   \
    }

/* The two parameters `cpu` and `task`, which stand together in a view's array. */
#define PROF_FILTER_PARAMETERS                                                                     \
    {.name = "cpu_num",                                                                            \
     .alias = "cpu",                                                                               \
     .kind = PROF_PARAMETER_CPU,                                                                   \
     .preset = PROF_ALL_CPUS,                                                                      \
     .named_only = true,                                                                           \
     .help = "Only this CPU's samples"},                                                           \
    {                                                                                              \
        .name = "task", .kind = PROF_PARAMETER_TEXT, .named_only = true,                           \
        .help = "Only the tasks of this name or id"                                                \
    }

/* Reads them, given the index of the first. */
PROF_INLINE struct prof_filter prof_argument_filter(const struct prof_arguments *arguments,
                                                    uint32_t first)
{
    return (struct prof_filter){.cpu = prof_argument_number(arguments, first),
                                .task = prof_argument_text(arguments, first + 1)};
}

/* Commands that belong to this group but are built only with the views. */
extern const struct prof_command prof_status_command, prof_profile_command;
extern const struct prof_command prof_functions_command, prof_tasks_command;

#endif
