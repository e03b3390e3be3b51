/* ProfCallers. A sample counts once on each side, so each side adds up to the function's total:
 * under recursion, the caller is the outermost call's and the callee is the innermost call's. */
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/report/cursor.h"
#include "profiler/report/footer.h"
#include "profiler/report/functions.h"
#include "profiler/report/tree.h"
#include "profiler/view/naming.h"
#include "profiler/view/view.h"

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
    uint32_t samples;
};

struct neighbor_list {
    struct neighbor *all;
    struct prof_ranked *ranked;
    size_t count;
};

struct neighborhood {
    const struct prof_tally *tally;
    const struct prof_function *function;
    struct neighbor_list callers, callees;
    uint32_t recursive;
};

static const struct prof_function *function_of_frame(const struct prof_tally *tally,
                                                     const uint64_t *slot, uint32_t level)
{
    return prof_site_of(tally, prof_sample_frames(slot)[level])->function;
}

static void count_neighbor(struct neighbor_list *list, const struct prof_function *function)
{
    list->all[function->index].function = function;
    list->all[function->index].samples++;
}

static void count_neighbors_in(struct neighborhood *around, const uint64_t *slot)
{
    const struct prof_tally *tally = around->tally;
    uint32_t frames = prof_sample_frame_count(slot);
    uint32_t innermost = frames;
    uint32_t outermost = frames;
    for (uint32_t level = 0; level < frames; level++) {
        if (function_of_frame(tally, slot, level) == around->function) {
            innermost = (uint32_t)prof_min(innermost, level);
            outermost = level;
        }
    }
    if (innermost == frames)
        return;

    uint32_t others = tally->function_index.count;
    around->recursive += outermost > innermost;
    if (innermost > 0)
        count_neighbor(&around->callees, function_of_frame(tally, slot, innermost - 1));
    else
        around->callees.all[others + NEIGHBOR_SELF].samples++;
    if (outermost + 1 < frames)
        count_neighbor(&around->callers, function_of_frame(tally, slot, outermost + 1));
    else if (prof_sample_end(slot) == PROF_STACK_COMPLETE)
        around->callers.all[others + NEIGHBOR_NONE].samples++;
    else
        around->callers.all[others + NEIGHBOR_TRUNCATED].samples++;
}

static bool rank_neighbors(struct neighbor_list *list, size_t size)
{
    list->ranked = prof_scratch(size, sizeof *list->ranked);
    for (size_t i = 0; list->ranked && i < size; i++) {
        if (list->all[i].samples)
            list->ranked[list->count++] =
                (struct prof_ranked){~list->all[i].samples, &list->all[i]};
    }
    return list->ranked && prof_sort(list->ranked, list->count);
}

static bool find_neighbors(struct neighborhood *around)
{
    size_t size = around->tally->function_index.count + NEIGHBOR_KINDS;
    around->callers.all = prof_scratch(size, sizeof(struct neighbor));
    around->callees.all = prof_scratch(size, sizeof(struct neighbor));
    if (!around->callers.all || !around->callees.all)
        return false;

    struct prof_cursor cursor;
    for (prof_cursor_start(&cursor, around->tally); prof_cursor_next(&cursor);)
        count_neighbors_in(around, cursor.slot);
    return rank_neighbors(&around->callers, size) && rank_neighbors(&around->callees, size);
}

static void print_neighbor_figures(const struct neighborhood *around, uint32_t samples)
{
    uint32_t total = around->function->total.samples;
    prof_print("%7s %7s %8u  " PROF_BLUE, prof_percent(samples, total).text,
               prof_percent(samples, around->tally->samples - around->tally->idle).text, samples);
    prof_print_bar(samples, total, PROF_NEIGHBOR_BAR_COLUMNS);
    prof_print(PROF_PLAIN " ");
}

static void print_neighbors(const struct neighborhood *around, const struct neighbor_list *list,
                            const char *title, uint32_t top)
{
    static const char kind_names[NEIGHBOR_KINDS][12] = {"[self]", "[no caller]", PROF_TRUNCATED};
    const struct neighbor *others = &list->all[around->tally->function_index.count];
    uint32_t left = around->function->total.samples;

    prof_print(PROF_BOLD " Share%%   Busy%%  Samples  %s" PROF_PLAIN "\n", title);
    for (size_t i = 0; i < prof_min(list->count, top); i++) {
        const struct neighbor *neighbor = list->ranked[i].item;
        print_neighbor_figures(around, neighbor->samples);
        if (neighbor->function)
            prof_print_function(
                neighbor->function,
                (uint32_t)prof_excess(prof_console_columns(), PROF_NEIGHBOR_FIGURES_COLUMNS));
        else
            prof_print(PROF_DIM "%s" PROF_PLAIN, kind_names[neighbor - others]);
        prof_print("\n");
        left -= neighbor->samples;
    }
    if (left) {
        print_neighbor_figures(around, left);
        prof_print(PROF_DIM "(%zu more; raise top)" PROF_PLAIN "\n", list->count - top);
    }
}

enum prof_status prof_view_callers(struct prof_tally *tally, const void *given)
{
    const struct prof_function_view_options *options = given;
    struct neighborhood around = {.tally = tally};
    enum prof_status status = prof_choose_function(tally, options->function, &around.function);
    if (status != PROF_OK || !around.function)
        return status;
    if (!find_neighbors(&around))
        return PROF_ERROR_MEMORY;

    prof_print_heading(tally, "Callers and callees");
    prof_print_function_summary(tally, around.function);
    /* Without callers, the shares would be of a total that is not known. The footer says so. */
    if (prof_session.depth) {
        print_neighbors(&around, &around.callers, "Called by", options->top);
        print_neighbors(&around, &around.callees, "Calls", options->top);
    }
    if (around.recursive) {
        prof_print("It is recursive in %s%% of its samples.\n",
                   prof_percent(around.recursive, around.function->total.samples).text);
        prof_print("Callers are those of its outermost call, and callees of its innermost.\n");
    }
    prof_print_footer(tally, true);
    return PROF_OK;
}
