/* The baseline that ProfKeep keeps for ProfDiff: each function's own samples. It needs the lock. */
#ifndef PROF_VIEW_BASELINE_H
#define PROF_VIEW_BASELINE_H

#include "profiler/report/tally.h"
#include "profiler/view/significance.h"

#define PROF_BASELINE_CHUNK_ROWS 16

/* Its pointers stay valid until prof_exit. */
struct prof_baseline_row {
    const struct prof_image *image;
    const char *name;
    uint32_t samples;
};

/* Kept memory never comes back, so it is taken in chunks, which the next baseline fills again. */
struct prof_baseline_chunk {
    struct prof_baseline_chunk *next;
    struct prof_baseline_row rows[PROF_BASELINE_CHUNK_ROWS];
};

struct prof_baseline {
    uint32_t attachment; /* prof_attachments */
    uint32_t row_count;
    struct prof_baseline_chunk *chunks;

    struct prof_extent extent;
    uint32_t busy;
    uint32_t depth, rate_hz;
    uint64_t session_number;
    uint64_t scope;
};

/* NULL if there is none. */
const struct prof_baseline *prof_baseline(void);

/* A function as the baseline knows it. Addresses with no symbol are one row an image. */
struct prof_baseline_row prof_baseline_row_of(const struct prof_function *function);

struct prof_extent prof_extent_of(const struct prof_tally *tally);

/* Equal for two tallies of the same CPUs and tasks. */
uint64_t prof_scope_of(const struct prof_tally *tally);

#endif
