#include "profiler/profile/sections.h"

static struct prof_section_node *costliest_unplaced_child(struct prof_section_tree *tree,
                                                          const struct prof_section_node *parent)
{
    struct prof_section_node *best = NULL, *end = tree->nodes + tree->profile->section_count;
    for (struct prof_section_node *node = tree->nodes; node < end; node++)
        if (!node->is_placed && node->parent == parent &&
            (!best || node->totals->total > best->totals->total))
            best = node;
    return best;
}

/* Sections whose parents form a cycle are never reached, and stay out of the order. */
static void order_section_nodes(struct prof_section_tree *tree)
{
    struct prof_section_node *parent = NULL, **link = &tree->first;
    for (;;) {
        struct prof_section_node *node = costliest_unplaced_child(tree, parent);
        if (!node && !parent)
            return;
        if (node) {
            node->is_placed = true;
            node->depth = parent ? parent->depth + 1 : 0;
            *link = node;
            link = &node->next;
        }
        parent = node ? node : parent->parent;
    }
}

struct prof_section_tree *prof_section_tree(const struct prof_section_profile *profile,
                                            struct prof_arena *arena)
{
    uint32_t count = profile->section_count;
    struct prof_section_tree *tree =
        prof_alloc(arena, 1, sizeof *tree + count * sizeof *tree->nodes);
    if (!tree)
        return NULL;
    tree->profile = profile;
    for (uint32_t index = 0; index < count; index++) {
        struct prof_section_node *node = &tree->nodes[index];
        const struct prof_section_totals *totals = node->totals = &profile->sections[index];
        node->shown = totals->calls || totals->flags & PROF_SECTION_PROBED || totals->units[0][0];
        if (totals->parent < count && profile->sections[totals->parent].calls)
            node->parent = &tree->nodes[totals->parent];
    }
    order_section_nodes(tree);
    for (uint32_t i = 0; i < profile->exclusion_count; i++) {
        struct prof_exclusion pair = profile->exclusions[i];
        for (struct prof_section_node *at = &tree->nodes[pair.inner]; at && at->is_placed;
             at = at->parent)
            at->exceeds_parent |= at->parent == &tree->nodes[pair.outer];
    }
    return tree;
}

const struct prof_section_node *prof_next_shown(const struct prof_section_tree *tree,
                                                const struct prof_section_node *node)
{
    node = node ? node->next : tree->first;
    while (node && !node->shown)
        node = node->next;
    return node;
}
