/* ProfTree. */
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/report/footer.h"
#include "profiler/report/functions.h"
#include "profiler/report/tree.h"
#include "profiler/view/naming.h"
#include "profiler/view/view.h"

#define PROF_TREE_FIGURES_COLUMNS 26
#define PROF_TREE_SELF_COLUMNS 8
#define PROF_TREE_NAME_COLUMNS 22 /* what indenting leaves at the least */

struct tree_page {
    const struct prof_tree_view_options *options;
    uint32_t busy;
    uint32_t columns;                      /* for branches and names */
    uint32_t deepest_step;                 /* the last depth that is indented further */
    bool goes_on[PROF_MAX_TREE_DEPTH + 1]; /* by depth: whether a later sibling follows */
};

static bool tree_shows(const struct tree_page *page, const struct prof_node *node)
{
    return (uint64_t)node->total * 10000 >= (uint64_t)page->options->least * page->busy;
}

static void print_tree_figures(const struct tree_page *page, uint32_t total, uint32_t self)
{
    prof_print("%7s ", prof_percent(total, page->busy).text);
    if (!page->options->inverted) {
        prof_print_style(prof_heat_style(self, page->busy));
        prof_print("%7s" PROF_PLAIN " ", self ? prof_percent(self, page->busy).text : "");
    }
    prof_print("%8u  ", total);
}

/* Returns the columns that are left. Past the deepest step, a number takes the place of indent. */
static uint32_t print_tree_branches(const struct tree_page *page, uint32_t depth)
{
    static const char pieces[2][2][2][8] = {{{"  ", "| "}, {"`-", "|-"}},
                                            {{"  ", "│ "}, {"└─", "├─"}}};
    uint32_t steps = (uint32_t)prof_min(depth, page->deepest_step);
    uint32_t used = 2 * (steps - 1);

    prof_print(PROF_DIM);
    for (uint32_t step = 2; step <= steps; step++)
        prof_print("%s", pieces[prof_host.color][step == depth][page->goes_on[step]]);
    if (depth > steps) {
        prof_print("%3u ", depth - 1);
        used += 4;
    }
    prof_print(PROF_PLAIN);
    return (uint32_t)prof_excess(page->columns, used);
}

static void print_tree_node(struct tree_page *page, const struct prof_node *node)
{
    page->goes_on[node->depth] = node->next_sibling;
    print_tree_figures(page, node->total, node->self);
    uint32_t columns = print_tree_branches(page, node->depth);
    bool is_task = node->depth == 1 && !page->options->inverted;

    if (node->function) {
        bool is_leaf = !page->options->inverted || node->depth == 1;
        uint32_t own = page->options->inverted ? node->total : node->self;
        prof_print_style(is_leaf ? prof_heat_style(own, page->busy) : "");
        prof_print_function(node->function, columns);
    } else {
        prof_print_style(is_task ? PROF_BLUE : PROF_DIM);
        prof_print_fitted(node->name,
                          (uint32_t)prof_min(prof_text_columns(prof_text_of(node->name)), columns));
    }
    prof_print(PROF_PLAIN "\n");
}

/* One row for a node and its later siblings, which are smaller still. Returns the last of them. */
static const struct prof_node *print_small_nodes(struct tree_page *page,
                                                 const struct prof_node *node)
{
    uint32_t count = 1;
    uint32_t total = node->total;
    for (; node->next_sibling; count++) {
        node = node->next_sibling;
        total += node->total;
    }
    page->goes_on[node->depth] = false;
    prof_print(PROF_DIM "%7s %*u  ", prof_percent(total, page->busy).text,
               page->options->inverted ? 8 : 8 + PROF_TREE_SELF_COLUMNS, total);
    print_tree_branches(page, node->depth);
    prof_print(PROF_DIM "(%u below min)" PROF_PLAIN "\n", count);
    return node;
}

static void print_tree(struct tree_page *page, const struct prof_node *root)
{
    prof_print(page->options->inverted
                   ? PROF_BOLD " Share%%  Samples  Function, then its callers" PROF_PLAIN "\n"
                   : PROF_BOLD " Total%%   Self%%  Samples  Task, then its calls" PROF_PLAIN "\n");
    for (const struct prof_node *node = root->first_child; node && !prof_cancelled();) {
        if (tree_shows(page, node)) {
            print_tree_node(page, node);
            node = prof_next_node(node, true);
        } else {
            node = prof_next_node(print_small_nodes(page, node), false);
        }
    }
}

enum prof_status prof_view_tree(struct prof_tally *tally, const void *given)
{
    const struct prof_tree_view_options *options = given;
    const struct prof_node *root =
        prof_build_tree(tally, &(struct prof_tree_options){.by_task = !options->inverted,
                                                           .without_idle = true,
                                                           .inverted = options->inverted});
    struct tree_page *page = prof_scratch(1, sizeof *page);
    if (!root || !page)
        return PROF_ERROR_MEMORY;
    page->options = options;
    page->busy = root->total;
    page->columns = (uint32_t)prof_excess(prof_console_columns(),
                                          PROF_TREE_FIGURES_COLUMNS -
                                              (options->inverted ? PROF_TREE_SELF_COLUMNS : 0));
    page->deepest_step = 1 + (uint32_t)prof_excess(page->columns, PROF_TREE_NAME_COLUMNS) / 2;

    prof_print_heading(tally, options->inverted ? "Inverted call tree" : "Call tree");
    if (root->total)
        print_tree(page, root);
    else
        prof_print(PROF_ALL_IDLE_MESSAGE);
    prof_print_footer(tally, true);
    return PROF_OK;
}
