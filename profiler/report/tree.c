#include "profiler/report/tree.h"

#include "profiler/core/memory.h"
#include "profiler/report/cursor.h"

/* A node's key is its parent's index above one of these, or above a function's index. */
#define PROF_NODE_TRUNCATED 0xFFFFFFFFU
/* A task's node is keyed by its name's hash with this bit, which no parent's index reaches. */
#define PROF_NODE_TASK ((uint64_t)1 << 63)

struct tree_builder {
    const struct prof_tally *tally;
    const struct prof_tree_options *options;
    struct prof_index nodes;
    struct prof_node *root;
};

static struct prof_node *child_node(struct tree_builder *builder, struct prof_node *parent,
                                    uint64_t key, const struct prof_function *function,
                                    const char *name)
{
    struct prof_node *node = prof_index_find(&builder->nodes, key);
    if (!node) {
        node = prof_index_add(&builder->nodes, key, sizeof *node);
        if (!node)
            return NULL;
        node->parent = parent;
        node->next_sibling = parent->first_child;
        parent->first_child = node;
        node->function = function;
        node->name = name;
        node->index = builder->nodes.count;
        node->depth = parent->depth + 1;
    }
    node->total++;
    return node;
}

/* Level 0 is the interrupted function. The level past the last frame is [truncated]. */
static const struct prof_function *function_at_level(const struct tree_builder *builder,
                                                     const uint64_t *slot, uint32_t level)
{
    if (level == prof_sample_frame_count(slot))
        return NULL;
    return prof_site_of(builder->tally, prof_sample_frames(slot)[level])->function;
}

/* Returns false if scratch memory has run out. */
static bool add_stack(struct tree_builder *builder, const struct prof_cursor *cursor)
{
    const struct prof_tree_options *options = builder->options;
    const uint64_t *slot = cursor->slot;
    uint32_t levels =
        prof_sample_frame_count(slot) + (prof_sample_end(slot) != PROF_STACK_COMPLETE);
    if (prof_sample_task_row(slot) == PROF_ROW_IDLE)
        levels = 0;

    uint32_t level = options->inverted ? 0 : levels - 1;
    uint32_t step = options->inverted ? 1 : UINT32_MAX;
    while (options->focus && levels && function_at_level(builder, slot, level) != options->focus) {
        level += step;
        levels--;
    }
    if (levels == 0 && (options->focus || !options->by_task || options->without_idle))
        return true;

    struct prof_node *node = builder->root;
    node->total++;
    if (options->by_task) {
        const char *task = prof_cursor_task(cursor)->name;
        node = child_node(builder, node, PROF_NODE_TASK | prof_string_hash(task), NULL, task);
    }
    for (; node && levels > 0; levels--, level += step) {
        const struct prof_function *function = function_at_level(builder, slot, level);
        uint64_t key =
            (uint64_t)node->index << 32 | (function ? function->index : PROF_NODE_TRUNCATED);
        node = child_node(builder, node, key, function, function ? function->name : PROF_TRUNCATED);
    }
    if (node)
        node->self++;
    return node != NULL;
}

const struct prof_node *prof_next_node(const struct prof_node *node, bool enter_children)
{
    if (enter_children && node->first_child)
        return node->first_child;
    while (node && !node->next_sibling)
        node = node->parent;
    return node ? node->next_sibling : NULL;
}

/* One sort of all the nodes, from the coldest, then each goes to the front of its siblings. */
static bool order_children(struct tree_builder *builder)
{
    size_t mark = prof_scratch_mark();
    size_t count = 0;
    struct prof_ranked *ranked = prof_scratch(builder->nodes.count, sizeof *ranked);
    if (!ranked)
        return false;
    for (const struct prof_node *node = builder->root->first_child; node;
         node = prof_next_node(node, true))
        ranked[count++] = (struct prof_ranked){node->total, node};
    if (!prof_sort(ranked, count))
        return false;

    for (size_t i = 0; i < count; i++)
        ((const struct prof_node *)ranked[i].item)->parent->first_child = NULL;
    for (size_t i = 0; i < count; i++) {
        struct prof_node *node = (struct prof_node *)ranked[i].item;
        node->next_sibling = node->parent->first_child;
        node->parent->first_child = node;
    }
    prof_scratch_release(mark);
    return true;
}

struct prof_node *prof_build_tree(const struct prof_tally *tally,
                                  const struct prof_tree_options *options)
{
    struct tree_builder builder = {.tally = tally, .options = options};
    builder.root = prof_scratch(1, sizeof *builder.root);
    /* A few functions that call each other can give nearly every frame a node of its own. */
    uint64_t expected = (uint64_t)tally->samples * (1 + prof_session.depth / 2);
    if (!builder.root || !prof_index_init(&builder.nodes, expected))
        return NULL;
    builder.root->name = "all";

    struct prof_cursor cursor;
    for (prof_cursor_start(&cursor, tally); prof_cursor_next(&cursor);) {
        if (!add_stack(&builder, &cursor))
            return NULL;
    }
    return order_children(&builder) ? builder.root : NULL;
}
