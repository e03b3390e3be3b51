/* Sections in exports. */
#ifndef PROF_EXPORT_SECTIONS_H
#define PROF_EXPORT_SECTIONS_H

#include "profiler/profile/sections.h"

/* sections.csv. The clock's rate must be known. */
void prof_export_sections(const struct prof_section_tree *tree, struct prof_sink *file);

/* The latest calls, in the order that a trace wants. */
struct prof_span_list {
    const struct prof_section_profile *profile;
    struct prof_ranked *spans;
    size_t count;
    uint64_t origin; /* the cycle count at time 0 */
};

/* Takes those that ended after `origin`. `profile` may be NULL. False if the arena has run out. */
bool prof_gather_spans(struct prof_span_list *list, const struct prof_section_profile *profile,
                       uint64_t origin, struct prof_arena *arena);

/* Writes a track for each task, with no comma before the first event. */
void prof_write_spans(const struct prof_span_list *list, struct prof_sink *file);

/* trace.json with sections alone. The list must not be empty. */
void prof_export_section_trace(const struct prof_span_list *list, struct prof_sink *file);

/* Says so if calls since `origin` are missing. `profile` may be NULL. */
void prof_put_span_note(struct prof_sink *out, const struct prof_section_profile *profile,
                        uint64_t origin);

#endif
