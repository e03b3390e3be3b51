/* The kernel's commands, in the order of Help. */
#include "kernel/commands/commands.h"

#include "kernel/probe/probe.h"

static const struct prof_command *const machine_commands[] = {
    &sleep_command,  &busy_command,  &run_command,  &modules_command,
    &spawn_command,  &tasks_command, &wait_command, &kill_command,
    &source_command, &clear_command, &exit_command, NULL,
};

void commands_init(void)
{
    static const struct prof_command_group machine = {"The machine", machine_commands};

    prof_add_commands(&probe_commands);
    prof_add_commands(&machine);
}
