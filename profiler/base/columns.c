/* Pieces of a table that take an exact number of columns. */
#include "profiler/base/numbers.h"
#include "profiler/base/sink.h"

void prof_put_repeated(struct prof_sink *sink, const char *piece, uint32_t count)
{
    for (; count > 0; count--)
        prof_put(sink, "%s", piece);
}

void prof_put_fitted(struct prof_sink *sink, const char *text, uint32_t columns)
{
    if (columns == 0)
        return;
    struct prof_text whole = prof_text_of(text);
    bool cut = prof_text_columns(whole) > columns;
    uint32_t used = prof_put_text(sink, whole, columns - cut);
    prof_put(sink, "%-*s", (int)(columns - used), cut ? "~" : "");
}

void prof_put_bar(struct prof_sink *sink, uint64_t part, uint64_t whole, uint32_t columns)
{
    static const char partial_blocks[][4] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    /* A console without colour may lack UTF-8 as well. */
    uint32_t steps = sink->color ? 8 : 1;
    uint32_t length = (uint32_t)prof_scale(prof_min(part, whole), (uint64_t)columns * steps, whole);
    prof_put_repeated(sink, sink->color ? "█" : "#", length / steps);
    prof_put(sink, "%-*s", (int)(columns - length / steps), partial_blocks[length % steps]);
}
