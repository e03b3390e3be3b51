/* Records under the user's own QEMU command, which keeps the terminal. */
#ifndef HOST_WRAPPED_H
#define HOST_WRAPPED_H

#include "profiler/host/qemu/machine.h"

/* Runs `qemu_arguments` as a command, with the plugin added, until it or the recording ends.
 * Returns the exit status: that of the command, or of what stopped it. */
int wrapped_run(const struct machine *machine);

#endif
