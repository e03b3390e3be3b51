/* A node's newest child is its `first_child`, and only the older ones are in a hash table. So a
 * run of nodes with one child each, which is most of a tree of varied stacks, needs no hashing. */
#include "profiler/profile/tree.h"

struct child_entry {
    struct prof_hash_entry entry;
    struct prof_node *node;
};

struct tree_builder {
    const struct prof_tally *tally;
    const struct prof_tree_options *options;
    struct prof_hash older_children;
    struct prof_node *root;
    uint32_t node_count;
};

/* A task is known by its name's hash, with a bit that no parent's index reaches. */
static uint64_t child_key(const struct prof_node *parent, const struct prof_function *function,
                          const char *name)
{
    if (!function && !parent->parent)
        return (uint64_t)1 << 63 | prof_string_hash(name);
    return (uint64_t)parent->index << 32 | (function ? function->index : UINT32_MAX);
}

/* Finds or makes the child. NULL if scratch memory has run out. */
static struct prof_node *child_node(struct tree_builder *builder, struct prof_node *parent,
                                    const struct prof_function *function, const char *name)
{
    struct prof_node *newest = parent->first_child;
    if (newest) {
        uint64_t key = child_key(parent, function, name);
        uint64_t newest_key = child_key(parent, newest->function, newest->name);
        if (key == newest_key)
            return newest;
        struct child_entry *older = prof_hash_find(&builder->older_children, key);
        if (older)
            return older->node;
        older = prof_hash_add(&builder->older_children, newest_key, sizeof *older);
        if (!older)
            return NULL;
        older->node = newest;
    }
    struct prof_node *node = prof_alloc(builder->tally->arena, 1, sizeof *node);
    if (node) {
        *node = (struct prof_node){.parent = parent,
                                   .next_sibling = newest,
                                   .function = function,
                                   .name = name,
                                   .index = ++builder->node_count,
                                   .depth = (uint16_t)(parent->depth + 1)};
        parent->first_child = node;
    }
    return node;
}

static uint32_t levels_from_main(const struct prof_stack *stack)
{
    for (uint32_t level = stack->count; level-- > 0;) {
        const struct prof_function *function = stack->frames[level]->function;
        if (function->image && function->image->index != 0)
            return prof_string_equal(function->name, "main") ? level + 1 : stack->levels;
    }
    return stack->levels;
}

/* Returns false if scratch memory has run out. */
static bool add_stack(struct tree_builder *builder, const struct prof_stack *stack)
{
    const struct prof_tree_options *options = builder->options;
    uint32_t task = prof_sample_task(stack->cursor.sample);
    uint32_t levels = task == PROF_TASK_IDLE ? 0 : stack->levels;
    if (levels && options->from_main)
        levels = levels_from_main(stack);
    uint32_t level = options->inverted ? 0 : levels - 1;
    uint32_t step = options->inverted ? 1 : UINT32_MAX;
    while (options->focus && levels && prof_function_at(stack, level) != options->focus) {
        level += step;
        levels--;
    }
    if (levels == 0 && (options->focus || !options->by_task || options->without_idle))
        return true;

    struct prof_node *node = builder->root;
    if (options->by_task) {
        node->total += stack->weight;
        node = child_node(builder, node, NULL,
                          builder->tally->profile->cpus[stack->cursor.cpu].tasks[task].name);
    }
    for (; node && levels > 0; levels--, level += step) {
        const struct prof_function *function = prof_function_at(stack, level);
        node->total += stack->weight;
        node = child_node(builder, node, function, function ? function->name : PROF_TRUNCATED);
        if (node && function && stack->frames[level]->outer)
            node->is_inlined = true;
    }
    if (!node)
        return false;
    node->total += stack->weight;
    node->self += stack->weight;
    return true;
}

const struct prof_node *prof_next_box(const struct prof_node *node, bool enter_children,
                                      uint64_t *start)
{
    if (enter_children && node->first_child)
        return node->first_child;
    for (*start += node->total; !node->next_sibling && node->parent; *start += node->self)
        node = node->parent;
    return node->next_sibling;
}

/* Sorts all nodes that have siblings, from the coldest. Each then goes to the front of its own. */
static bool order_children(struct tree_builder *builder)
{
    struct prof_arena *arena = builder->tally->arena;
    size_t mark = prof_arena_mark(arena);
    size_t count = 0;
    struct prof_ranked *ranked =
        prof_alloc(arena, 2 * (size_t)builder->older_children.count, sizeof *ranked);
    if (!ranked)
        return false;
    for (const struct prof_node *node = builder->root->first_child; node;
         node = prof_next_node(node, true)) {
        if (node->parent->first_child->next_sibling)
            ranked[count++] = (struct prof_ranked){node->total, node};
    }
    if (!prof_sort(arena, ranked, count))
        return false;

    for (size_t i = 0; i < count; i++)
        ((const struct prof_node *)ranked[i].item)->parent->first_child = NULL;
    for (size_t i = 0; i < count; i++) {
        struct prof_node *node = (struct prof_node *)ranked[i].item;
        node->next_sibling = node->parent->first_child;
        node->parent->first_child = node;
    }
    prof_arena_release(arena, mark);
    return true;
}

struct prof_node *prof_build_tree(const struct prof_tally *tally,
                                  const struct prof_tree_options *options)
{
    struct tree_builder builder = {.tally = tally, .options = options};
    struct prof_stack *stack = prof_stacks_start(tally);
    builder.root = prof_alloc(tally->arena, 1, sizeof *builder.root);
    if (!stack || !builder.root || !prof_hash_init(&builder.older_children, tally->arena))
        return NULL;

    builder.root->name = "all";
    while (prof_stacks_next(stack)) {
        if (!add_stack(&builder, stack))
            return NULL;
    }
    return order_children(&builder) ? builder.root : NULL;
}
