/* What the commands about sections share, also with a kernel's own. */
#ifndef PROF_SHELL_COMMANDS_SECTIONS_H
#define PROF_SHELL_COMMANDS_SECTIONS_H

#include "profiler/section/state.h"
#include "shell/command.h"

extern const struct prof_command prof_sections_command, prof_overlay_command;

/* The `names` of a parameter that takes a section. */
void prof_section_names(prof_name_visitor *visit, void *context);

#define PROF_SECTION_PARAMETER(parameter_name, parameter_help)                                     \
    {                                                                                              \
        .name = (parameter_name), .kind = PROF_PARAMETER_TEXT, .required = true,                   \
        .names = prof_section_names, .help = (parameter_help)                                      \
    }

struct prof_typed_name {
    char text[PROF_SECTION_NAME_SIZE + 1]; /* one more, to tell that it is too long */
};

/* Each of these prints its error. */

/* The section of that name, which must be known. */
enum prof_status prof_find_typed_section(const struct prof_typed_name *name, uint32_t *section);

/* The section that a text argument names. It is made, since a setting may come before the code. */
enum prof_status prof_make_typed_section(const struct prof_arguments *arguments, uint32_t index,
                                         uint32_t *section);

#endif
