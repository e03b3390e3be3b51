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

/* Writes the short form of a name in at most `columns`, with `cut_mark`, one column wide, for its
 * middle if that must go too. Each write holds whole characters. Returns the columns taken. */
uint32_t prof_put_short_name(struct prof_sink *out, const char *name, uint32_t number,
                             uint32_t columns, const char *cut_mark);

#endif
