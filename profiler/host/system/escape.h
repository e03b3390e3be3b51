/* Recognises a terminal's escape sequences, a byte at a time. */
#ifndef HOST_ESCAPE_H
#define HOST_ESCAPE_H

#include "profiler/host/system/message.h"

enum escape_state {
    ESCAPE_NONE,
    ESCAPE_STARTED,
    ESCAPE_CONTROL, /* after ESC [ */
    ESCAPE_TITLE    /* after ESC ] */
};

/* True if `byte` is part of a sequence. The state is ESCAPE_NONE again after its last byte. */
bool escape_step(enum escape_state *state, char byte);

GString *strip_escapes(const GString *text);

#endif
