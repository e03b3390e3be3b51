/* One function's source lines and instructions, with their samples. */
#ifndef HOST_LISTING_H
#define HOST_LISTING_H

#include "profiler/host/annotate/disassemble.h"
#include "profiler/profile/tally.h"

struct figures {
    uint64_t self;
    struct prof_total total;
};

struct listed_callee {
    const struct prof_function *function;
    bool is_inlined;
    struct prof_total total;
};

struct listed_line {
    struct prof_line line; /* its file is NULL for code that has none */
    struct figures figures;
    GArray *callees; /* struct listed_callee */
};

/* A symbol that holds sampled code of the function: its own, or one that it was inlined into. */
struct listed_symbol {
    struct prof_symbol symbol;
    struct prof_total total;
    GArray *instructions;    /* all of the symbol's; none if it is not to be shown */
    struct figures *figures; /* beside them */
};

struct listing {
    const struct prof_tally *tally;
    const struct prof_function *function;
    uint32_t number; /* the function's, in its tables */
    struct disassembler disassembler;
    GPtrArray *lines;   /* by file and line */
    GPtrArray *symbols; /* hottest first */
};

/* Fills in the last two. Only the `most_symbols` hottest get instructions. */
void listing_count(struct listing *listing, uint32_t most_symbols);

/* Whether the code at this offset is the function's or was inlined into it, and at which of its
 * lines. */
bool listing_line_at(const struct listing *listing, uint32_t offset, struct prof_line *line);

#endif
