/* ProfCallers. A sample counts once on each side, so each side adds up to the function's total:
 * under recursion, the caller is the outermost call's and the callee is the innermost call's. */
#include "profiler/profile/stack.h"
#include "profiler/view/page.h"

#define PROF_NEIGHBOR_BAR_COLUMNS 10
#define PROF_NEIGHBOR_FIGURES_COLUMNS (27 + PROF_NEIGHBOR_BAR_COLUMNS)

/* The neighbours that are no function. They come after the functions' indexes. */
enum neighbor_kind {
    NEIGHBOR_SELF,
    NEIGHBOR_NONE,
    NEIGHBOR_TRUNCATED,
    NEIGHBOR_KINDS
};

struct neighbor {
    const struct prof_function *function;
    uint64_t samples;
    bool is_inlined;
};

struct neighbor_list {
    struct neighbor *all; /* by index */
    struct prof_ranked *ranked;
    size_t count;
};

struct neighborhood {
    const struct prof_tally *tally;
    const struct prof_function *function;
    struct neighbor_list callers, callees;
    uint64_t recursive;
};

/* With no frame, the neighbour is of that `kind`. */
static void count_neighbor(const struct prof_stack *stack, struct neighbor_list *list,
                           const struct prof_frame *frame, enum neighbor_kind kind)
{
    struct neighbor *neighbor = &list->all[frame ? frame->function->index
                                                 : stack->cursor.tally->function_hash.count + kind];
    neighbor->function = frame ? frame->function : NULL;
    neighbor->samples += stack->weight;
    neighbor->is_inlined |= frame && frame->outer;
}

static void count_neighbors_in(struct neighborhood *around, const struct prof_stack *stack)
{
    uint32_t innermost = stack->count;
    uint32_t outermost = stack->count;
    for (uint32_t level = 0; level < stack->count; level++) {
        if (stack->frames[level]->function == around->function) {
            innermost = (uint32_t)prof_min(innermost, level);
            outermost = level;
        }
    }
    if (innermost == stack->count)
        return;

    around->recursive += outermost > innermost ? stack->weight : 0;
    count_neighbor(stack, &around->callees, innermost ? stack->frames[innermost - 1] : NULL,
                   NEIGHBOR_SELF);
    count_neighbor(stack, &around->callers, stack->frames[outermost + 1],
                   stack->levels > stack->count ? NEIGHBOR_TRUNCATED : NEIGHBOR_NONE);
}

static bool rank_neighbors(const struct prof_tally *tally, struct neighbor_list *list, size_t size)
{
    list->ranked = prof_alloc(tally->arena, size, sizeof *list->ranked);
    for (size_t i = 0; list->ranked && i < size; i++) {
        if (list->all[i].samples)
            list->ranked[list->count++] =
                (struct prof_ranked){~list->all[i].samples, &list->all[i]};
    }
    return list->ranked && prof_sort(tally->arena, list->ranked, list->count);
}

static bool find_neighbors(struct neighborhood *around)
{
    const struct prof_tally *tally = around->tally;
    size_t size = tally->function_hash.count + NEIGHBOR_KINDS;
    struct prof_stack *stack = prof_stacks_start(tally);
    around->callers.all = prof_alloc(tally->arena, size, sizeof(struct neighbor));
    around->callees.all = prof_alloc(tally->arena, size, sizeof(struct neighbor));
    if (!stack || !around->callers.all || !around->callees.all)
        return false;

    while (prof_stacks_next(stack))
        count_neighbors_in(around, stack);
    return rank_neighbors(tally, &around->callers, size) &&
           rank_neighbors(tally, &around->callees, size);
}

static void print_neighbor_figures(struct prof_sink *out, const struct neighborhood *around,
                                   uint64_t samples)
{
    uint64_t total = around->function->total.weight;
    prof_put(out, "%7s %7s %8s  " PROF_BLUE, prof_percent(samples, total).text,
             prof_percent(samples, around->tally->busy).text,
             prof_amount(around->tally, samples).text);
    prof_put_bar(out, samples, total, PROF_NEIGHBOR_BAR_COLUMNS);
    prof_put(out, PROF_PLAIN " ");
}

static void print_neighbors(struct prof_sink *out, const struct neighborhood *around,
                            const struct neighbor_list *list, const char *title, uint32_t top)
{
    static const char kind_names[NEIGHBOR_KINDS][12] = {"[self]", "[no caller]", PROF_TRUNCATED};
    const struct neighbor *others = &list->all[around->tally->function_hash.count];
    uint64_t left = around->function->total.weight;

    prof_put(out, PROF_BOLD " Share%% %6s%% %8.8s  %s" PROF_PLAIN "\n",
             prof_is_of_all_time(around->tally) ? "Busy" : "All",
             prof_amount_heading(around->tally, "Samples"), title);
    for (size_t i = 0; i < prof_min(list->count, top); i++) {
        const struct neighbor *neighbor = list->ranked[i].item;
        print_neighbor_figures(out, around, neighbor->samples);
        if (neighbor->function)
            prof_put_label(out, around->tally,
                           prof_label_of(neighbor->function, neighbor->is_inlined),
                           prof_columns_beside(out, PROF_NEIGHBOR_FIGURES_COLUMNS));
        else
            prof_put(out, PROF_DIM "%s" PROF_PLAIN, kind_names[neighbor - others]);
        prof_put(out, "\n");
        left -= neighbor->samples;
    }
    if (left) {
        print_neighbor_figures(out, around, left);
        prof_put(out, PROF_DIM "(%zu more; raise top)" PROF_PLAIN "\n", list->count - top);
    }
}

enum prof_status prof_view_callers(struct prof_tally *tally, struct prof_sink *out,
                                   const void *given)
{
    const struct prof_function_view_options *options = given;
    struct neighborhood around = {.tally = tally};
    enum prof_status status = prof_choose_function(out, tally, options->function, &around.function);
    if (status != PROF_OK || !around.function)
        return status;
    if (!find_neighbors(&around))
        return PROF_ERROR_MEMORY;

    prof_put_heading(out, tally, "Callers and callees", around.function);
    /* Without callers, the shares would be of a total that is not known. The footer says so. */
    if (tally->profile->depth) {
        print_neighbors(out, &around, &around.callers, "Called by", options->top);
        print_neighbors(out, &around, &around.callees, "Calls", options->top);
    }
    if (around.recursive) {
        prof_put(out, "It is recursive in %s%% of its %s.\n",
                 prof_percent(around.recursive, around.function->total.weight).text,
                 prof_amount_heading(tally, "samples"));
        prof_put(out, "Callers are those of its outermost call, and callees of its innermost.\n");
    }
    prof_put_footer(out, tally, true);
    return PROF_OK;
}
