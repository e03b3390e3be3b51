/* The call tree of a tally, for the views and exports that show whole stacks. */
#ifndef PROF_REPORT_TREE_H
#define PROF_REPORT_TREE_H

#include "profiler/report/tally.h"

#define PROF_TRUNCATED "[truncated]"
/* A task, [truncated], the callers and the interrupted function. */
#define PROF_MAX_TREE_DEPTH (PROF_MAX_DEPTH + 3)

struct prof_node {
    struct prof_entry entry;
    struct prof_node *parent, *first_child, *next_sibling; /* children come hottest first */
    const struct prof_function *function; /* NULL in the root, a task and [truncated] */
    const char *name;
    uint32_t index;
    uint32_t depth;       /* 0 in the root */
    uint32_t self, total; /* the samples that end here; those and all below */
};

struct prof_tree_options {
    /* The first level is the task's name, and idle is a task with no frames. Otherwise idle
     * samples are left out. */
    bool by_task;
    bool without_idle; /* even by task */
    /* The first level is the interrupted function, with its callers below. */
    bool inverted;
    /* If set, only the stacks that hold this function, and only from its outermost call
     * inwards, or, inverted, from its innermost call outwards. */
    const struct prof_function *focus;
};

/* The root, which stands for all the stacks. A stack that was cut has [truncated] as its
 * outermost frame. NULL if scratch memory has run out. */
struct prof_node *prof_build_tree(const struct prof_tally *tally,
                                  const struct prof_tree_options *options);

/* The node after this one, parents before children; NULL after the last. */
const struct prof_node *prof_next_node(const struct prof_node *node, bool enter_children);

#endif
