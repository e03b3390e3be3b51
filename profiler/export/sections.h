/* Sections in exports. */
#ifndef PROF_EXPORT_SECTIONS_H
#define PROF_EXPORT_SECTIONS_H

#include "profiler/export/stream.h"

/* sections.csv. It takes the library's lock. */
enum prof_status prof_export_sections(void);

/* trace.json with sections alone. It takes the lock. PROF_ERROR_NO_SAMPLES, silently, if none ran.
 */
enum prof_status prof_export_section_trace(void);

/* The latest calls, copied to scratch memory in the order that a trace wants. */
struct prof_span_list {
    struct prof_ranked *spans;
    size_t count;
    uint64_t origin; /* the cycle count at time 0 */
    bool is_cut;     /* earlier calls have been overwritten */
};

/* Takes those that ended after `origin`. False if scratch memory has run out. */
bool prof_gather_spans(struct prof_span_list *list, uint64_t origin);

/* Writes a track for each task, after at least one other event. */
void prof_write_spans(const struct prof_span_list *list, struct prof_stream *stream);

void prof_print_span_note(const struct prof_span_list *list);

#endif
