/* ProfFuncs. */
#include "profiler/profile/stack.h"
#include "profiler/view/page.h"

#define PROF_FUNCTION_FIGURES_COLUMNS 35

static void print_function_row(struct prof_sink *out, const struct prof_tally *tally,
                               const struct prof_function *function, uint32_t name_columns)
{
    uint64_t busy = tally->busy;
    prof_put_style(out, prof_heat_style(function->self, busy));
    prof_put(out, "%7s" PROF_PLAIN PROF_DIM " %7s" PROF_PLAIN,
             prof_percent(function->self, busy).text, prof_margin_of(tally, function->self).text);
    /* Without callers the total is unknown, and not the same as self. */
    prof_put(out, " %7s %9s  ",
             tally->profile->depth ? prof_percent(function->total.weight, busy).text : "-",
             prof_amount(tally, function->self).text);
    prof_put_name_cell(out, tally, function, name_columns);
    prof_put(out, "  " PROF_CYAN "%s" PROF_PLAIN, prof_function_module(function));
    prof_put_inlined_mark(out, tally, function->is_inlined);
    prof_put(out, "\n");
}

static void print_function_table(struct prof_sink *out, const struct prof_tally *tally,
                                 const struct prof_ranked *ranked, size_t count, size_t shown)
{
    uint64_t busy = tally->busy;
    uint32_t name_columns = prof_name_columns(out, ranked, shown, PROF_FUNCTION_FIGURES_COLUMNS);
    uint64_t left_out = busy;

    prof_put(out, PROF_BOLD "  Self%%  +/-95%%  Total%%  %8.8s  %-*s  Module" PROF_PLAIN "\n",
             prof_amount_heading(tally, "Samples"), (int)name_columns, "Function");
    for (size_t i = 0; i < shown; i++) {
        const struct prof_function *function = ranked[i].item;
        print_function_row(out, tally, function, name_columns);
        left_out -= function->self;
    }
    if (shown < count)
        prof_put(out, PROF_DIM "and %zu more, with %s%% (%s %s); top=%zu shows all" PROF_PLAIN "\n",
                 count - shown, prof_percent(left_out, busy).text,
                 prof_amount(tally, left_out).text, prof_amount_unit(tally, left_out), count);
}

/* Leaves out the kernel's callers of a module that have no self time. False without memory. */
static bool drop_start_up(const struct prof_tally *tally, struct prof_ranked *ranked, size_t *count)
{
    bool *is_module_work =
        prof_alloc(tally->arena, tally->function_hash.count, sizeof *is_module_work);
    struct prof_stack *stack = prof_stacks_start(tally);
    if (!is_module_work || !stack)
        return false;
    const struct prof_image *kernel = tally->profile->map.images;
    while (prof_stacks_next(stack)) {
        bool inside = false; /* a module's function, or one that it calls */
        for (uint32_t level = stack->count; level-- > 0;) {
            const struct prof_function *function = stack->frames[level]->function;
            inside |= function->image && function->image != kernel;
            is_module_work[function->index] |= inside;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        const struct prof_function *function = ranked[i].item;
        if (function->self || is_module_work[function->index])
            ranked[kept++] = ranked[i];
    }
    *count = kept;
    return true;
}

/* One task keeps only one of several CPUs busy, so this takes their sum for one. */
static bool is_mostly_idle(const struct prof_tally *tally)
{
    return PROF_WITH_WAITS && 2 * tally->busy * tally->cpu_count < tally->weight;
}

static void point_to_waits(struct prof_sink *out, const struct prof_profile *profile,
                           const char *option)
{
    if (profile->weights && profile->weights->tasks)
        prof_put(out, "Most of the time was idle. ProfWaits shows what the tasks waited for.\n");
    else
        prof_put(out, "Most of the time was idle. For the cause, add %s; then see ProfWaits.\n",
                 option);
}

enum prof_status prof_view_functions(struct prof_tally *tally, struct prof_sink *out,
                                     const void *given)
{
    const struct prof_function_options *options = given;
    size_t count = 0;
    struct prof_ranked *ranked = prof_rank_functions(tally, options->by_total, &count);
    size_t wanted = count;
    bool has_modules = tally->profile->map.images && tally->profile->map.images->next;
    if (!ranked || (options->brief && has_modules && !drop_start_up(tally, ranked, &wanted)))
        return PROF_ERROR_MEMORY;

    prof_put_heading(out, tally, "Functions", NULL);
    if (count > 0)
        print_function_table(out, tally, ranked, count, prof_min(wanted, options->top));
    else
        prof_put(out, PROF_ALL_IDLE_MESSAGE);
    if (options->with_cpu_lines)
        prof_put_cpu_lines(out, tally);
    prof_put_footer(out, tally, true);
    if (options->points_to_waits && is_mostly_idle(tally))
        point_to_waits(out, tally->profile, options->points_to_waits);
    return PROF_OK;
}
