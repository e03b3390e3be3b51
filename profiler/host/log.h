/* Reads a saved serial log of any length, in the encodings that people save logs in. */
#ifndef HOST_LOG_H
#define HOST_LOG_H

#include <stdio.h>

#include "profiler/host/block.h"

/* Feeds all of `log` to `reader`, and finishes it. On failure errno tells why. */
bool log_read(FILE *log, struct block_reader *reader);

#endif
