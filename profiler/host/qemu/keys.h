/* The user's keys, typed at the guest. */
#ifndef HOST_KEYS_H
#define HOST_KEYS_H

#include "profiler/host/qemu/dialogue.h"

/* From a terminal in raw mode, until the guest ends or the user leaves. True if the user left. */
bool keys_type(struct dialogue *dialogue);

#endif
