/* Every command that this build knows: the library's groups and the host kernel's. */
#ifndef PROF_SHELL_TABLE_H
#define PROF_SHELL_TABLE_H

#include "shell/command.h"

extern const struct prof_command_group prof_sampling_commands, prof_view_commands,
    prof_export_commands, prof_section_commands, prof_counter_commands, prof_shell_commands;

/* In the order of Help; NULL past the last. */
const struct prof_command_group *prof_group_at(uint32_t index);

/* NULL if there is none of that name, in any case. */
const struct prof_command *prof_find_command(struct prof_text name);

void prof_command_names(prof_name_visitor *visit, void *context);

/* Prints that there is no such command, with the nearest names. */
enum prof_status prof_fail_unknown_command(struct prof_text name);

#endif
