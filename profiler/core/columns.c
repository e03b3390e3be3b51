/* Pieces of a table that take an exact number of columns. */
#include "profiler/core/format.h"
#include "profiler/core/library.h"
#include "profiler/core/numbers.h"

void prof_output_repeated(struct prof_output *output, const char *piece, uint32_t count)
{
    for (; count > 0; count--)
        prof_output_text(output, prof_text_of(piece), UINT32_MAX);
}

void prof_output_fitted(struct prof_output *output, const char *text, uint32_t columns)
{
    if (columns == 0)
        return;
    struct prof_text whole = prof_text_of(text);
    bool cut = prof_text_columns(whole) > columns;
    uint32_t used = prof_output_text(output, whole, columns - cut);
    prof_output_repeated(output, "~", cut);
    prof_output_repeated(output, " ", columns - used - cut);
}

void prof_output_bar(struct prof_output *output, uint64_t part, uint64_t whole, uint32_t columns)
{
    static const char partial_blocks[][4] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};

    /* A console without colour may lack UTF-8 as well. */
    uint32_t steps = prof_host.color ? 8 : 1;
    uint32_t length = (uint32_t)prof_scale(prof_min(part, whole), (uint64_t)columns * steps, whole);
    prof_output_repeated(output, prof_host.color ? "█" : "#", length / steps);
    prof_output_repeated(output, partial_blocks[length % steps], 1);
    prof_output_repeated(output, " ", columns - (length + steps - 1) / steps);
}

void prof_print_repeated(const char *piece, uint32_t count)
{
    struct prof_output output;
    prof_output_open_console(&output);
    prof_output_repeated(&output, piece, count);
    prof_output_flush(&output);
}

void prof_print_fitted(const char *text, uint32_t columns)
{
    struct prof_output output;
    prof_output_open_console(&output);
    prof_output_fitted(&output, text, columns);
    prof_output_flush(&output);
}

void prof_print_bar(uint64_t part, uint64_t whole, uint32_t columns)
{
    struct prof_output output;
    prof_output_open_console(&output);
    prof_output_bar(&output, part, whole, columns);
    prof_output_flush(&output);
}
