/* Turns a log or a script, as people save them, into plain bytes. */
#ifndef HOST_ENCODING_H
#define HOST_ENCODING_H

#include <iconv.h>

#include "profiler/host/buffer.h"

/* Start it zeroed. A byte-order mark at the start is dropped, and picks UTF-16 or UTF-8. */
struct decoder {
    bool has_started, is_utf16;
    iconv_t converter;
    struct buffer waiting;
};

void decoder_feed(struct decoder *decoder, const char *bytes, size_t count, struct buffer *text);
void decoder_finish(struct decoder *decoder, struct buffer *text);
void decode_whole(const struct buffer *bytes, struct buffer *text);

/* A terminal's escape sequences, recognised a byte at a time. */
enum escape_state {
    ESCAPE_NONE,
    ESCAPE_STARTED,
    ESCAPE_CONTROL, /* after ESC [ */
    ESCAPE_TITLE    /* after ESC ] */
};

/* True if `byte` is part of a sequence. The state is ESCAPE_NONE again after its last byte. */
bool escape_step(enum escape_state *state, char byte);

void strip_escapes(const struct buffer *text, struct buffer *plain);

#endif
