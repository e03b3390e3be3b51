/* Reads text as people save it: UTF-8 or UTF-16 by its byte-order mark, with any line ends.
 * The result is UTF-8 with LF. Every log, script and result goes through text_decode. */
#ifndef HOST_TEXT_H
#define HOST_TEXT_H

#include "profiler/host/system/message.h"

#define TEXT_DAMAGED "it begins as UTF-16 but is not; save it as UTF-8"

/* Start it zeroed. */
struct text_decoder {
    bool has_started;
    const char *encoding; /* NULL for UTF-8, whose bytes pass unchecked: logs hold noise */
    char partial[4];      /* the start of a character, or of the mark */
    size_t partial_length, returns; /* `returns` counts the CRs just read */
};

/* Appends the next piece to `text`; a `count` of 0 ends the input. False means TEXT_DAMAGED. */
bool text_decode(struct text_decoder *decoder, const char *bytes, size_t count, GString *text);

/* A whole file's bytes. NULL means TEXT_DAMAGED. */
GString *text_from_bytes(const GString *bytes);

/* Appends what one read gives, and returns false at the end. A failure ends the program. */
bool text_read(struct text_decoder *decoder, int input, const char *name, GString *text);

#endif
