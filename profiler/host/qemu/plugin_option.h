/* Our plugin on QEMU's command line. */
#ifndef HOST_PLUGIN_OPTION_H
#define HOST_PLUGIN_OPTION_H

#include "profiler/host/qemu/machine.h"

#define QEMU_PROGRAM "qemu-system-x86_64"

/* The value of -plugin, to be freed. `job` is "counts" or "record", and `path` that job's file. */
char *plugin_option(const struct machine *machine, const char *job, const char *path);

/* Ends the program unless that QEMU can load the plugin. `purpose` is as in "--counters". */
void plugin_require(const char *program, const char *purpose);

/* For the machine's recorder. Words of the user's that rule out a recording end the program. */
void plugin_add_recorder(const struct machine *machine, GStrvBuilder *command);

/* In QEMU's options a comma is written twice. Free the result. */
char *escape_commas(const char *text);

#endif
