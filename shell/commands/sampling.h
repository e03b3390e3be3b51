/* What the commands that read samples have in common. */
#ifndef PROF_SHELL_COMMANDS_SAMPLING_H
#define PROF_SHELL_COMMANDS_SAMPLING_H

#include "profiler/library/report.h"
#include "shell/command.h"

/* A build without weights lacks this parameter, so it brings the comma before it. */
#if PROF_WITH_WEIGHTS
#define PROF_AND_OF_PARAMETER                                                                      \
    , PROF_PARAMETER(TEXT, "of", "time, irqoff, or a kind of with=; time if left out",             \
                     .names = prof_kind_names, .named_only = true)
void prof_kind_names(prof_name_visitor *visit, void *context);
#else
#define PROF_AND_OF_PARAMETER
#endif

/* prof_start_numbered, with the argument at `index` as its kinds. */
enum prof_status prof_start_with_kinds(const struct prof_arguments *arguments, uint32_t index,
                                       const uint32_t *depth, uint32_t cpu, uint32_t rate,
                                       uint64_t *number);

PROF_INLINE struct prof_text prof_argument_of(const struct prof_arguments *arguments,
                                              uint32_t index)
{
    return PROF_WITH_WEIGHTS ? prof_argument_text(arguments, index) : (struct prof_text){NULL, 0};
}

#define PROF_CPU_AND_TASK_PARAMETERS                                                               \
    PROF_PARAMETER(CPU, "cpu_num", "Only this CPU's samples", .alias = "cpu",                      \
                   .preset = PROF_ALL_CPUS, .named_only = true),                                   \
        PROF_PARAMETER(TEXT, "task", "Only the tasks of this name or id", .named_only = true)

/* The parameters `cpu`, `task` and `of`, which stand together in a view's array. */
#define PROF_FILTER_PARAMETER_COUNT (2 + PROF_WITH_WEIGHTS)
#define PROF_FILTER_PARAMETERS PROF_CPU_AND_TASK_PARAMETERS PROF_AND_OF_PARAMETER

/* Reads them, given the index of the first. */
PROF_INLINE struct prof_filter prof_argument_filter(const struct prof_arguments *arguments,
                                                    uint32_t first)
{
    return (struct prof_filter){.cpu = prof_argument_number(arguments, first),
                                .task = prof_argument_text(arguments, first + 1),
                                .of = prof_argument_of(arguments, first + 2),
                                .command = arguments->command->name};
}

/* The same and `inline`, for a view of functions. */
#define PROF_FRAME_PARAMETER_COUNT (PROF_FILTER_PARAMETER_COUNT + 1)
#define PROF_FRAME_PARAMETERS                                                                      \
    PROF_FILTER_PARAMETERS,                                                                        \
        PROF_PARAMETER(SWITCH, "inline", "Show inlined functions; OFF gives whole symbols",        \
                       .preset = 1, .named_only = true)

PROF_INLINE struct prof_filter prof_argument_frame_filter(const struct prof_arguments *arguments,
                                                          uint32_t first)
{
    return (struct prof_filter){
        .cpu = prof_argument_number(arguments, first),
        .task = prof_argument_text(arguments, first + 1),
        .of = prof_argument_of(arguments, first + 2),
        .command = arguments->command->name,
        .by_symbol = !prof_argument_number(arguments, first + PROF_FILTER_PARAMETER_COUNT)};
}

/* The group's commands that other files hold. */
extern const struct prof_command prof_start_command, prof_stop_command, prof_profile_command;
extern const struct prof_command prof_status_command, prof_functions_command, prof_tasks_command;
extern const struct prof_command prof_counts_command, prof_waits_command;

#endif
