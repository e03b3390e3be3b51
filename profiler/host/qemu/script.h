/* Types a script, or piped input, at the guest's shell. */
#ifndef HOST_SCRIPT_H
#define HOST_SCRIPT_H

#include "profiler/host/qemu/dialogue.h"

/* Sends one line for each prompt, until the input ends or a line fails. `name` is for messages.
 * Returns the exit status for a line that failed, else 0. */
int script_type(struct dialogue *dialogue, int input, const char *name);

#endif
