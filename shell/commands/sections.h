/* What the commands about sections share. */
#ifndef PROF_SHELL_COMMANDS_SECTIONS_H
#define PROF_SHELL_COMMANDS_SECTIONS_H

#include "profiler/library/report.h"
#include "profiler/view/section/view.h"
#include "shell/command.h"

extern const struct prof_command prof_sections_command;

#define PROF_SECTION_PARAMETER(parameter_name, parameter_help)                                     \
    PROF_PARAMETER(TEXT, parameter_name, parameter_help, .required = true,                         \
                   .names = prof_section_names)

#define PROF_UNIT_PARAMETER(only_by_name)                                                          \
    PROF_PARAMETER(CHOICE, "unit", "The unit of the times", .choices = prof_time_unit_names,       \
                   .named_only = (only_by_name))

struct prof_typed_name {
    char text[PROF_SECTION_NAME_SIZE + 1]; /* one more, to tell that it is too long */
};

/* Each of these prints its error. */

/* The section of that name, which must be known. */
enum prof_status prof_find_typed_section(const char *command,
                                         const struct prof_section_profile *profile,
                                         const struct prof_typed_name *name, uint32_t *index);

enum prof_status prof_argument_time_unit(const struct prof_arguments *arguments, uint32_t index,
                                         uint64_t clock_hz, enum prof_time_unit *unit);

/* For ProfExport. The trace has no samples; if no section ran, it is PROF_ERROR_NO_SAMPLES. */
enum prof_status prof_send_sections_csv(const struct prof_report *report);
enum prof_status prof_send_section_trace(const struct prof_report *report);

#endif
