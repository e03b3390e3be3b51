/* ProfFlame: a flame graph in character cells, with the callers at the bottom. */
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/report/footer.h"
#include "profiler/report/functions.h"
#include "profiler/report/tree.h"
#include "profiler/view/naming.h"
#include "profiler/view/view.h"

#define PROF_FLAME_SHADES 4
/* Of the 256 colours. */
#define PROF_FLAME_TASK_COLOR 110
#define PROF_FLAME_UNKNOWN_COLOR 248

struct flame {
    const struct prof_node *root;
    uint32_t columns;
    bool by_task;
    uint32_t starts[PROF_MAX_TREE_DEPTH + 2]; /* by depth: the next box's first sample */
};

static uint32_t flame_column(const struct flame *flame, uint32_t sample)
{
    return (uint32_t)prof_scale(sample, flame->columns, flame->root->total);
}

/* Under half a column, whether a box showed would depend on where it fell. */
static bool flame_shows(const struct flame *flame, const struct prof_node *node, uint32_t start)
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

static void print_flame_label(const struct flame *flame, const struct prof_node *node,
                              uint32_t columns)
{
    uint32_t used = (uint32_t)prof_min(prof_text_columns(prof_text_of(node->name)), columns);
    if (used == columns && columns < 3)
        used = 0;
    else if (node->function)
        used = prof_print_function(node->function, columns);
    else
        prof_print_fitted(node->name, used);

    struct prof_number share = prof_decimal(prof_scale(node->total, 1000, flame->root->total), 1);
    uint32_t share_columns = prof_text_columns(prof_text_of(share.text)) + 2;
    if (used && used + share_columns <= columns) {
        prof_print(" %s%%", share.text);
        used += share_columns;
    }
    prof_print_repeated(" ", columns - used);
}

static void print_flame_box(const struct flame *flame, const struct prof_node *node, uint32_t width)
{
    if (prof_host.color) {
        /* The last cell is a block with a gap at its right, which parts neighbours. */
        uint32_t color = flame_color(flame, node);
        prof_print("\033[38;5;16;48;5;%um", color);
        print_flame_label(flame, node, width - 1);
        prof_print("\033[0;38;5;%um▊" PROF_PLAIN, color);
    } else if (width == 1) {
        prof_print("|");
    } else {
        prof_print("[");
        print_flame_label(flame, node, width - 2);
        prof_print("]");
    }
}

/* Prints the boxes of one depth. Returns the greatest depth that has any, up to that one. */
static uint32_t walk_flame_row(struct flame *flame, uint32_t depth)
{
    uint32_t deepest = 0;
    uint32_t column = 0;
    flame->starts[1] = 0;
    for (const struct prof_node *node = flame->root->first_child; node;) {
        uint32_t start = flame->starts[node->depth + 1] = flame->starts[node->depth];
        flame->starts[node->depth] += node->total;
        bool shown = flame_shows(flame, node, start);
        if (shown)
            deepest = (uint32_t)prof_max(deepest, node->depth);
        if (shown && node->depth == depth) {
            prof_print_repeated(" ", flame_column(flame, start) - column);
            column = flame_column(flame, start + node->total);
            print_flame_box(flame, node, column - flame_column(flame, start));
        }
        node = prof_next_node(node, shown && node->depth < depth);
    }
    return deepest;
}

enum prof_status prof_view_flame(struct prof_tally *tally, const void *given)
{
    const struct prof_function_view_options *options = given;
    struct prof_tree_options shape = {.by_task = !options->function.length, .without_idle = true};
    if (options->function.length) {
        enum prof_status status = prof_choose_function(tally, options->function, &shape.focus);
        if (status != PROF_OK || !shape.focus)
            return status;
    }
    struct flame *flame = prof_scratch(1, sizeof *flame);
    if (flame)
        flame->root = prof_build_tree(tally, &shape);
    if (!flame || !flame->root)
        return PROF_ERROR_MEMORY;
    flame->columns = prof_console_columns();
    flame->by_task = shape.by_task;

    prof_print_heading(tally, "Flame graph");
    if (shape.focus)
        prof_print_function_summary(tally, shape.focus);
    if (shape.focus && prof_session.depth)
        prof_print(PROF_DIM "Zoomed: the shares below are of that total." PROF_PLAIN "\n");
    if (!flame->root->total)
        prof_print(PROF_ALL_IDLE_MESSAGE);
    for (uint32_t depth = walk_flame_row(flame, UINT32_MAX); depth > 0; depth--) {
        walk_flame_row(flame, depth);
        prof_print("\n");
    }
    prof_print_footer(tally, true);
    return PROF_OK;
}
