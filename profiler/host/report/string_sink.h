/* A sink that gathers what it is given. Free its `text`. */
#ifndef HOST_STRING_SINK_H
#define HOST_STRING_SINK_H

#include <glib.h>

#include "profiler/base/sink.h"

struct string_sink {
    struct prof_sink sink;
    GString *text;
};

static inline void string_sink_write(struct prof_sink *sink, const char *bytes, size_t count)
{
    g_string_append_len(((struct string_sink *)sink)->text, bytes, (gssize)count);
}

static inline struct string_sink string_sink_new(void)
{
    return (struct string_sink){{.write = string_sink_write}, g_string_new("")};
}

#endif
