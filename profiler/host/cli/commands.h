/* The launcher's commands, for running them and for --help. */
#ifndef HOST_COMMANDS_H
#define HOST_COMMANDS_H

#include "profiler/host/cli/options.h"

struct command_row {
    const char *name;
    enum command command;
    int (*run)(const struct options *options);
    const char *usage, *summary;
};

/* It ends with a row that has no name. */
extern const struct command_row command_rows[];

/* NULL if there is none, or if `name` is NULL. */
const struct command_row *find_command(const char *name);

#endif
