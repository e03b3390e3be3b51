/* A function's name in little room. It loses its arguments and origin, then its middle, and keeps
 * its end. Functions whose names end alike are numbered, so two never look the same:
 *
 *     std::__introsort_loop@1    kernel::~RunQueue::pick_next */
#ifndef PROF_PROFILE_LABEL_H
#define PROF_PROFILE_LABEL_H

#include "profiler/base/hash.h"
#include "profiler/base/sink.h"

#define PROF_LABEL_NUMBER_MARK '@'

/* Call it for each name of a report, with one table. `*number` stays 0 unless another name ends
 * alike, so it must outlive the later calls. False if scratch memory has run out. */
bool prof_number_name(struct prof_hash *endings, const char *name, uint32_t *number);

/* How an output writes a user's text, and what it has for a cut: one column of any text. */
struct prof_name_writer {
    struct prof_sink *out;
    void (*put)(struct prof_sink *out, struct prof_text text);
    const char *cut_mark;
};

/* Writes the short form of a name in at most `columns`, and returns how many it took. */
uint32_t prof_put_short_name(const struct prof_name_writer *writer, const char *name,
                             uint32_t number, uint32_t columns);

#endif
