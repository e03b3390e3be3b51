/* Commands with every kind of parameter, which print the arguments that they got. */
#ifndef TESTS_ECHO_COMMANDS_H
#define TESTS_ECHO_COMMANDS_H

#include "shell/command.h"

/*   Tune depth=0 cpu_num=0 leave_it=OFF share=1
 *   Launch name [args...]
 *   List [names...] unit=ms [if=]
 *   Wrap [rate] [task=] command
 *   Replay, which runs `echo_script`
 *   Fail */
extern const struct prof_command_group echo_commands;

extern const char *echo_script;

#endif
