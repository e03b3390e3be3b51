/* ProfFlame: a flame graph in character cells, with the callers at the bottom. */
#include "profiler/profile/tree.h"
#include "profiler/view/page.h"

#define PROF_FLAME_SHADES 4
/* Of the 256 colours. */
#define PROF_FLAME_TASK_COLOR 110
#define PROF_FLAME_UNKNOWN_COLOR 248

struct flame {
    const struct prof_tally *tally;
    const struct prof_node *root;
    uint32_t columns;
    bool by_task;
};

static uint32_t flame_column(const struct flame *flame, uint64_t sample)
{
    return (uint32_t)prof_scale(sample, flame->columns, flame->root->total);
}

/* Under half a column, whether a box showed would depend on where it fell. */
static bool flame_shows(const struct flame *flame, const struct prof_node *node, uint64_t start)
{
    return flame_column(flame, node->total) > 0 &&
           flame_column(flame, start + node->total) > flame_column(flame, start);
}

/* Yellows for the first image, and oranges for the others. */
static uint32_t flame_color(const struct flame *flame, const struct prof_node *node)
{
    static const uint8_t shades[2][PROF_FLAME_SHADES] = {{220, 222, 178, 221},
                                                         {209, 215, 203, 208}};
    if (flame->by_task && node->depth == 1)
        return PROF_FLAME_TASK_COLOR;
    if (!node->function || !node->function->image)
        return PROF_FLAME_UNKNOWN_COLOR;
    /* Odd and even rows share no shade, so a box stands out from the one below it. */
    uint64_t shade = prof_string_hash(node->name) % 2 * 2 + node->depth % 2;
    return shades[node->function->image->index > 0][shade];
}

static void print_flame_label(struct prof_sink *out, const struct flame *flame,
                              const struct prof_node *node, uint32_t columns)
{
    uint32_t used = 0;
    if (columns >= 3 || prof_string_columns(node->name) < columns)
        used = node->function
                   ? prof_put_label_within(out, flame->tally,
                                           prof_label_of(node->function, node->is_inlined), columns)
                   : prof_put_plain_label(out, node->name, columns);

    struct prof_number share = prof_decimal(prof_scale(node->total, 1000, flame->root->total), 1);
    uint32_t share_columns = prof_string_columns(share.text) + 2;
    if (used && used + share_columns <= columns) {
        prof_put(out, " %s%%", share.text);
        used += share_columns;
    }
    prof_put_repeated(out, " ", columns - used);
}

static void print_flame_box(struct prof_sink *out, const struct flame *flame,
                            const struct prof_node *node, uint32_t width)
{
    if (out->color) {
        /* The last cell is a block with a gap at its right, which separates neighbours. */
        uint32_t color = flame_color(flame, node);
        prof_put(out, "\033[38;5;16;48;5;%um", color);
        print_flame_label(out, flame, node, width - 1);
        prof_put(out, "\033[0;38;5;%um▊" PROF_PLAIN, color);
    } else if (width == 1) {
        prof_put(out, "|");
    } else {
        prof_put(out, "[");
        print_flame_label(out, flame, node, width - 2);
        prof_put(out, "]");
    }
}

/* Prints the boxes of one depth. Returns the greatest depth that has any, up to that one. */
static uint32_t walk_flame_row(struct prof_sink *out, const struct flame *flame, uint32_t depth)
{
    uint32_t deepest = 0;
    uint32_t column = 0;
    uint64_t start = 0;
    for (const struct prof_node *node = flame->root->first_child; node;) {
        bool shown = flame_shows(flame, node, start);
        if (shown)
            deepest = (uint32_t)prof_max(deepest, node->depth);
        if (shown && node->depth == depth) {
            prof_put_repeated(out, " ", flame_column(flame, start) - column);
            column = flame_column(flame, start + node->total);
            print_flame_box(out, flame, node, column - flame_column(flame, start));
        }
        node = prof_next_box(node, shown && node->depth < depth, &start);
    }
    return deepest;
}

enum prof_status prof_view_flame(struct prof_tally *tally, struct prof_sink *out, const void *given)
{
    const struct prof_function_view_options *options = given;
    struct prof_tree_options shape = {.by_task = !options->function.length, .without_idle = true};
    if (options->function.length) {
        enum prof_status status = prof_choose_function(out, tally, options->function, &shape.focus);
        if (status != PROF_OK || !shape.focus)
            return status;
    }
    struct flame flame = {tally, prof_build_tree(tally, &shape), prof_columns(out), shape.by_task};
    if (!flame.root)
        return PROF_ERROR_MEMORY;

    prof_put_heading(out, tally, "Flame graph", shape.focus);
    if (shape.focus && tally->profile->depth)
        prof_put(out, PROF_DIM "Zoomed: the shares below are of that total." PROF_PLAIN "\n");
    if (!flame.root->total)
        prof_put(out, PROF_ALL_IDLE_MESSAGE);
    for (uint32_t depth = walk_flame_row(out, &flame, UINT32_MAX); depth > 0; depth--) {
        walk_flame_row(out, &flame, depth);
        prof_put(out, "\n");
    }
    prof_put_footer(out, tally, true);
    return PROF_OK;
}
