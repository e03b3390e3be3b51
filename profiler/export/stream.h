/* A file on its way out as a framed block of text, which docs/exports.md describes.
 * Nothing is held back but one line, so a file of any size needs no memory. All need the lock. */
#ifndef PROF_EXPORT_STREAM_H
#define PROF_EXPORT_STREAM_H

#include "profiler/core/print.h"

#define PROF_BLOCK_VERSION 1
#define PROF_BLOCK_LINE_BYTES 57

struct prof_stream {
    const char *name;
    uint64_t length;
    uint32_t crc;
    uint32_t pending_count;
    bool cancelled; /* all further bytes are dropped, so long loops may end early */
    uint8_t pending[PROF_BLOCK_LINE_BYTES];
    char line[PROF_BLOCK_LINE_BYTES / 3 * 4 + 2];
};

/* Starts the block. Take all other scratch memory first: a block that has begun cannot be taken
 * back. NULL, with nothing written, if scratch memory has run out. */
struct prof_stream *prof_stream_open(const char *name);

void prof_stream_write(struct prof_stream *stream, const void *bytes, size_t count);
void prof_stream_put(struct prof_stream *stream, const char *string);

/* For our own text and numbers. A user's text goes through names.h. */
void prof_stream_print(struct prof_stream *stream, const char *format, ...) PROF_FORMAT(2);

/* Ends the block and tells the user where it went, or that it was cancelled. */
enum prof_status prof_stream_close(struct prof_stream *stream);

#endif
