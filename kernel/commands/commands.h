/* The commands that are this kernel's own. shell.c lists them for Help. */
#ifndef KERNEL_COMMANDS_COMMANDS_H
#define KERNEL_COMMANDS_COMMANDS_H

#include "kernel/drivers/files.h"
#include "profiler/base/declare.h"
#include "profiler/include/tickprof_command.h"

extern const struct prof_command sleep_command, busy_command;
extern const struct prof_command run_command, bench_command, modules_command;
extern const struct prof_command spawn_command, tasks_command, wait_command, kill_command;
extern const struct prof_command source_command, clear_command, exit_command;

/* Starts the shell's thread. `advised_memory` is port_init's result. */
void shell_start(size_t advised_memory);

/* Tells the launcher the status, and powers off. */
_Noreturn void shell_exit(int status);

/* The file that a command's first argument names. Otherwise it prints that there is no such `kind`
 * of file, then the nearest names or else `hint`, and returns NULL. */
const struct file *file_of_argument(const struct prof_arguments *arguments, const char *kind,
                                    const char *hint);

struct run_request {
    int argc;
    char **argv;
    uint32_t runs;
    bool hides_loading; /* from the samples of every CPU, and from the task's counters */
};

/* Runs main on the calling thread. Any ending but a result of 0 is reported, and ends the runs. */
enum prof_status module_run(const struct file *file, const struct run_request *request);

#endif
