/* Reaching a function's entry is a call, unless the function itself went there, as by a loop. */
#ifndef PLUGIN_CALLS_H
#define PLUGIN_CALLS_H

#include "profiler/host/plugin/block.h"

/* True if it did. Call it, with the recorder's lock, for each block that follows one which reenters
 * or resumes. */
bool calls_is_reentry(const struct block *previous, const struct block *block);

#endif
