/* The call tree of a tally, for the views and exports that show whole stacks. */
#ifndef PROF_PROFILE_TREE_H
#define PROF_PROFILE_TREE_H

#include "profiler/profile/stack.h"

/* One more than any node's depth: the root, a task and the levels of a stack. */
PROF_INLINE uint32_t prof_tree_height(const struct prof_tally *tally)
{
    return 2 + prof_most_levels(tally);
}

struct prof_node {
    struct prof_node *parent, *first_child, *next_sibling; /* children come hottest first */
    const struct prof_function *function; /* NULL in the root, a task and [truncated] */
    const char *name;
    uint32_t index;
    uint16_t depth;       /* 0 in the root */
    bool is_inlined;      /* here, in some of the samples */
    uint64_t self, total; /* of the stacks that end here; of those and all below */
};

struct prof_tree_options {
    /* The first level is the task's name, and idle is a task with no frames. Otherwise idle
     * samples are left out. */
    bool by_task;
    bool without_idle; /* even by task */
    bool from_main;    /* without the kernel's frames that call a module's main */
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

/* The node after this one, parents before children; NULL after the last. `*start` goes from the
 * weight that lies to the left of this node's box in a flame graph to that of the next. */
const struct prof_node *prof_next_box(const struct prof_node *node, bool enter_children,
                                      uint64_t *start);
#define prof_next_node(node, enter_children) prof_next_box(node, enter_children, &(uint64_t){0})

#endif
