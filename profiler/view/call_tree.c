/* ProfTree. */
#include "profiler/profile/tree.h"
#include "profiler/view/page.h"

#define PROF_TREE_FIGURES_COLUMNS 26
#define PROF_TREE_SELF_COLUMNS 8
#define PROF_TREE_NAME_COLUMNS 22 /* what indenting leaves at the least */

struct tree_page {
    const struct prof_tally *tally;
    const struct prof_tree_view_options *options;
    uint64_t busy;
    uint32_t columns;      /* for branches and names */
    uint32_t deepest_step; /* the last depth that is indented further */
    bool goes_on[];        /* by depth: whether a later sibling follows */
};

static bool tree_shows(const struct tree_page *page, const struct prof_node *node)
{
    return __extension__(unsigned __int128) node->total * 10000 >=
           __extension__(unsigned __int128) page->options->least * page->busy;
}

static void print_tree_figures(struct prof_sink *out, const struct tree_page *page, uint64_t total,
                               uint64_t self)
{
    prof_put(out, "%7s ", prof_percent(total, page->busy).text);
    if (!page->options->inverted) {
        prof_put_style(out, prof_heat_style(self, page->busy));
        prof_put(out, "%7s" PROF_PLAIN " ", self ? prof_percent(self, page->busy).text : "");
    }
    prof_put(out, "%8s  ", prof_amount(page->tally, total).text);
}

/* Returns the columns that are left. Past the deepest step, a number takes the place of indent. */
static uint32_t print_tree_branches(struct prof_sink *out, const struct tree_page *page,
                                    uint32_t depth)
{
    static const char pieces[2][2][2][8] = {{{"  ", "| "}, {"`-", "|-"}},
                                            {{"  ", "│ "}, {"└─", "├─"}}};
    uint32_t steps = (uint32_t)prof_min(depth, page->deepest_step);
    uint32_t used = 2 * (steps - 1);

    prof_put(out, PROF_DIM);
    for (uint32_t step = 2; step <= steps; step++)
        prof_put(out, "%s", pieces[out->color][step == depth][page->goes_on[step]]);
    if (depth > steps) {
        prof_put(out, "%3u ", depth - 1);
        used += 4;
    }
    prof_put(out, PROF_PLAIN);
    return (uint32_t)prof_sub_saturating(page->columns, used);
}

static void print_tree_node(struct prof_sink *out, struct tree_page *page,
                            const struct prof_node *node)
{
    page->goes_on[node->depth] = node->next_sibling;
    print_tree_figures(out, page, node->total, node->self);
    uint32_t columns = print_tree_branches(out, page, node->depth);
    bool is_task = node->depth == 1 && !page->options->inverted;

    if (node->function) {
        bool is_leaf = !page->options->inverted || node->depth == 1;
        uint64_t own = page->options->inverted ? node->total : node->self;
        prof_put_style(out, is_leaf ? prof_heat_style(own, page->busy) : "");
        prof_put_label(out, page->tally, prof_label_of(node->function, node->is_inlined), columns);
    } else {
        prof_put_style(out, is_task ? PROF_BLUE : PROF_DIM);
        prof_put_plain_label(out, node->name, out->keeps_names_whole ? UINT32_MAX : columns);
    }
    prof_put(out, PROF_PLAIN "\n");
}

/* One row for a node and its later siblings, which are smaller still. Returns the last of them. */
static const struct prof_node *print_small_nodes(struct prof_sink *out, struct tree_page *page,
                                                 const struct prof_node *node)
{
    uint32_t count = 1;
    uint64_t total = node->total;
    for (; node->next_sibling; count++) {
        node = node->next_sibling;
        total += node->total;
    }
    page->goes_on[node->depth] = false;
    prof_put(out, PROF_DIM "%7s %*s  ", prof_percent(total, page->busy).text,
             page->options->inverted ? 8 : 8 + PROF_TREE_SELF_COLUMNS,
             prof_amount(page->tally, total).text);
    print_tree_branches(out, page, node->depth);
    prof_put(out, PROF_DIM "(%u below min)" PROF_PLAIN "\n", count);
    return node;
}

static void print_tree(struct prof_sink *out, struct tree_page *page, const struct prof_node *root)
{
    prof_put(out,
             page->options->inverted
                 ? PROF_BOLD " Share%% %8.8s  Function, then its callers" PROF_PLAIN "\n"
                 : PROF_BOLD " Total%%   Self%% %8.8s  Task, then its calls" PROF_PLAIN "\n",
             prof_amount_heading(page->tally, "Samples"));
    for (const struct prof_node *node = root->first_child; node && !prof_cancelled(out);) {
        if (tree_shows(page, node)) {
            print_tree_node(out, page, node);
            node = prof_next_node(node, true);
        } else {
            node = prof_next_node(print_small_nodes(out, page, node), false);
        }
    }
}

enum prof_status prof_view_tree(struct prof_tally *tally, struct prof_sink *out, const void *given)
{
    const struct prof_tree_view_options *options = given;
    const struct prof_node *root =
        prof_build_tree(tally, &(struct prof_tree_options){.by_task = !options->inverted,
                                                           .without_idle = true,
                                                           .inverted = options->inverted});
    struct tree_page *page = prof_alloc(tally->arena, 1, sizeof *page + prof_tree_height(tally));
    if (!root || !page)
        return PROF_ERROR_MEMORY;
    page->tally = tally;
    page->options = options;
    page->busy = root->total;
    page->columns = prof_columns_beside(out, PROF_TREE_FIGURES_COLUMNS -
                                                 (options->inverted ? PROF_TREE_SELF_COLUMNS : 0));
    page->deepest_step =
        1 + (uint32_t)prof_sub_saturating(page->columns, PROF_TREE_NAME_COLUMNS) / 2;

    prof_put_heading(out, tally, options->inverted ? "Inverted call tree" : "Call tree", NULL);
    if (root->total)
        print_tree(out, page, root);
    else
        prof_put(out, PROF_ALL_IDLE_MESSAGE);
    prof_put_footer(out, tally, true);
    return PROF_OK;
}
