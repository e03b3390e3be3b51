/* A terminal's escape sequences. */
#include "profiler/host/system/escape.h"

bool escape_step(enum escape_state *state, char byte)
{
    if (byte == '\033') {
        *state = ESCAPE_STARTED;
        return true;
    }
    if (byte == '\r' || byte == '\n')
        *state = ESCAPE_NONE; /* a cut sequence must not swallow the next line */
    switch (*state) {
    case ESCAPE_NONE:
        return false;
    case ESCAPE_STARTED:
        if (byte == '[')
            *state = ESCAPE_CONTROL;
        else if (byte == ']')
            *state = ESCAPE_TITLE;
        else if (byte < ' ' || byte > '/')
            *state = ESCAPE_NONE;
        break;
    case ESCAPE_CONTROL:
        if (byte < ' ' || byte > '?')
            *state = ESCAPE_NONE;
        break;
    case ESCAPE_TITLE:
        if (byte == '\a')
            *state = ESCAPE_NONE;
        break;
    }
    return true;
}

GString *strip_escapes(const GString *text)
{
    enum escape_state state = ESCAPE_NONE;
    GString *plain = g_string_new("");
    for (size_t i = 0; i < text->len; i++)
        if (!escape_step(&state, text->str[i]))
            g_string_append_c(plain, text->str[i]);
    return plain;
}
