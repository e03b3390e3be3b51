/* Sends a file through the port as a framed block of text, which docs/exports.md describes.
 * Only one line is held back, so a file of any size needs no memory. Both calls need the lock. */
#ifndef PROF_LIBRARY_BLOCK_H
#define PROF_LIBRARY_BLOCK_H

#include "profiler/base/sink.h"

/* Nothing is sent until the first byte is written. */
struct prof_sink *prof_block_open(const char *name);

/* Ends the block and tells the user where it went, or that it was cancelled. */
enum prof_status prof_block_close(struct prof_sink *file);

#endif
