/* Users' text in an export. As on the console, control bytes and broken UTF-8 become \xNN;
 * beyond that, each format's own special characters are made harmless. */
#ifndef PROF_EXPORT_ESCAPE_H
#define PROF_EXPORT_ESCAPE_H

#include "profiler/base/sink.h"

enum prof_syntax {
    PROF_SYNTAX_PLAIN,
    PROF_SYNTAX_FOLDED, /* one frame */
    PROF_SYNTAX_CSV,    /* inside quotes */
    PROF_SYNTAX_JSON,   /* inside quotes */
    PROF_SYNTAX_XML
};

/* Returns the bytes that it takes. With no out, it only counts. */
size_t prof_put_escaped(struct prof_sink *out, struct prof_text text, enum prof_syntax syntax);

void prof_put_name(struct prof_sink *out, const char *name, enum prof_syntax syntax);

/* A whole field: quoted where it must be, and never a formula to a spreadsheet. */
void prof_put_csv_field(struct prof_sink *out, const char *name);

#endif
