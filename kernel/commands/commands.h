/* The commands that are this kernel's own. commands.c lists them for Help. */
#ifndef KERNEL_COMMANDS_COMMANDS_H
#define KERNEL_COMMANDS_COMMANDS_H

#include "shell/command.h"

extern const struct prof_command sleep_command, busy_command;
extern const struct prof_command run_command, modules_command;
extern const struct prof_command spawn_command, tasks_command, wait_command, kill_command;
extern const struct prof_command source_command, clear_command, exit_command;

void commands_init(void);

#endif
