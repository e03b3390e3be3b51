/* The formatter's buffered output, for the printing functions of print.h to build on. */
#ifndef PROF_CORE_FORMAT_H
#define PROF_CORE_FORMAT_H

#include "profiler/core/machine.h"
#include "profiler/core/print.h"

struct prof_output {
    prof_writer *write;
    void *destination;
    uint32_t used;
    bool with_styles;
    char buffer[115]; /* a line with its styles, so that it reaches the port in one piece */
};

PROF_INLINE void prof_output_open(struct prof_output *output, prof_writer *write, void *destination,
                                  bool with_styles)
{
    output->write = write;
    output->destination = destination;
    output->used = 0;
    output->with_styles = with_styles;
}

/* Opens the port's console. */
void prof_output_open_console(struct prof_output *output);

void prof_output_format(struct prof_output *output, const char *format, va_list arguments);

/* Writes as much of a user's text as fits, and returns its columns. With no output, only counts. */
uint32_t prof_output_text(struct prof_output *output, struct prof_text text, uint32_t max_columns);

/* As their namesakes in print.h. */
void prof_output_repeated(struct prof_output *output, const char *piece, uint32_t count);
void prof_output_fitted(struct prof_output *output, const char *text, uint32_t columns);
void prof_output_bar(struct prof_output *output, uint64_t part, uint64_t whole, uint32_t columns);

void prof_output_flush(struct prof_output *output);

#endif
