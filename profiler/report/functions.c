/* ProfFuncs, and the ranking of functions. */
#include "profiler/report/functions.h"

#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"
#include "profiler/report/cursor.h"
#include "profiler/report/footer.h"
#include "profiler/report/report.h"

#define PROF_FUNCTION_FIGURES_COLUMNS 35

struct prof_ranked *prof_rank_functions(const struct prof_tally *tally, bool by_total,
                                        size_t *count)
{
    struct prof_ranked *ranked = prof_scratch(tally->function_index.count, sizeof *ranked);
    if (!ranked)
        return NULL;
    *count = 0;
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        uint64_t major = by_total ? at->total.samples : at->self;
        uint64_t minor = by_total ? at->self : at->total.samples;
        if (at != tally->idle_function)
            ranked[(*count)++] = (struct prof_ranked){~(major << 32 | minor), at};
    }
    return prof_sort(ranked, *count) ? ranked : NULL;
}

const char *prof_function_module(const struct prof_function *function)
{
    return function->image ? function->image->name : "";
}

/* Agresti and Coull's interval, which stays honest at shares of 0 and 1. */
uint64_t prof_margin(uint64_t part, uint64_t whole)
{
    const uint64_t z_squared = 38416; /* 1.96 squared, in ten-thousandths */
    uint64_t hits = part + 2;
    uint64_t trials = whole + 4;
    uint64_t variance = prof_scale(z_squared * 1000000, hits, trials);
    variance = prof_scale(prof_scale(variance, trials - hits, trials), 1, trials);
    return prof_max((prof_square_root(variance) + 5) / 10, 1);
}

static bool any_cpu_knows_idle(const struct prof_tally *tally)
{
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        if (tally->cpus[cpu].recorder && tally->cpus[cpu].recorder->knows_tasks)
            return true;
    }
    return false;
}

void prof_print_heading(const struct prof_tally *tally, const char *title)
{
    prof_print(PROF_BOLD "%s" PROF_PLAIN ": shares of ", title);
    if (tally->filter->task.length)
        prof_print("task %.*s, which is %s%% of all time\n", PROF_TEXT_ARGS(tally->filter->task),
                   prof_percent(tally->samples, tally->looked_at).text);
    else if (any_cpu_knows_idle(tally))
        prof_print("busy time; idle %s%%\n", prof_percent(tally->idle, tally->samples).text);
    else
        prof_print("all time, since this port does not tell idle apart\n");
}

static void print_function_row(const struct prof_function *function, uint32_t busy,
                               uint32_t name_columns)
{
    prof_print_style(prof_heat_style(function->self, busy));
    prof_print("%7s" PROF_PLAIN PROF_DIM " %7s" PROF_PLAIN, prof_percent(function->self, busy).text,
               prof_decimal(prof_margin(function->self, busy), 2).text);
    /* Without callers the total is unknown, and not the same as self. */
    prof_print(" %7s %9u  ",
               prof_session.depth ? prof_percent(function->total.samples, busy).text : "-",
               function->self);
    prof_print_fitted(function->name, name_columns);
    prof_print("  " PROF_CYAN "%s" PROF_PLAIN "\n", prof_function_module(function));
}

static uint32_t function_name_columns(const struct prof_ranked *ranked, size_t count)
{
    uint64_t name = sizeof "Function" - 1;
    uint64_t module = sizeof "Module" - 1;
    for (size_t i = 0; i < count; i++) {
        const struct prof_function *function = ranked[i].item;
        name = prof_max(name, prof_text_columns(prof_text_of(function->name)));
        module = prof_max(module, prof_text_columns(prof_text_of(prof_function_module(function))));
    }
    uint64_t room = prof_excess(prof_console_columns(), PROF_FUNCTION_FIGURES_COLUMNS + 2 + module);
    return (uint32_t)prof_min(name, prof_max(room, 16));
}

static void print_function_table(const struct prof_tally *tally, const struct prof_ranked *ranked,
                                 size_t count, size_t shown)
{
    uint32_t busy = tally->samples - tally->idle;
    uint32_t name_columns = function_name_columns(ranked, shown);
    uint64_t left_out = busy;

    prof_print(PROF_BOLD "  Self%%  +/-95%%  Total%%   Samples  %-*s  Module" PROF_PLAIN "\n",
               (int)name_columns, "Function");
    for (size_t i = 0; i < shown; i++) {
        const struct prof_function *function = ranked[i].item;
        print_function_row(function, busy, name_columns);
        left_out -= function->self;
    }
    if (shown < count)
        prof_print(PROF_DIM "and %zu more, with %s%% (%lu sample%s); top=%zu shows all" PROF_PLAIN
                            "\n",
                   count - shown, prof_percent(left_out, busy).text, left_out,
                   left_out == 1 ? "" : "s", count);
}

static bool is_in_module(const struct prof_function *function)
{
    return function->image && function->image != prof_images();
}

/* Marks the functions of modules, and all that they call. */
static void mark_module_work(const struct prof_tally *tally, bool *is_module_work)
{
    struct prof_cursor cursor;
    for (prof_cursor_start(&cursor, tally); prof_cursor_next(&cursor);) {
        const uint64_t *frames = prof_sample_frames(cursor.slot);
        bool inside = false;
        for (uint32_t i = prof_sample_frame_count(cursor.slot); i-- > 0;) {
            const struct prof_function *function = prof_site_of(tally, frames[i])->function;
            inside |= is_in_module(function);
            is_module_work[function->index] |= inside;
        }
    }
}

/* Leaves out the kernel's way to a module, where it has no time of its own. False without memory.
 */
static bool drop_start_up(const struct prof_tally *tally, struct prof_ranked *ranked, size_t *count)
{
    bool *is_module_work = prof_scratch(tally->function_index.count, sizeof *is_module_work);
    if (!is_module_work)
        return false;
    mark_module_work(tally, is_module_work);
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        const struct prof_function *function = ranked[i].item;
        if (function->self || is_module_work[function->index])
            ranked[kept++] = ranked[i];
    }
    *count = kept;
    return true;
}

static enum prof_status view_functions(struct prof_tally *tally, const void *given)
{
    const struct prof_function_options *options = given;
    size_t count = 0;
    struct prof_ranked *ranked = prof_rank_functions(tally, options->by_total, &count);
    size_t wanted = count;
    bool has_modules = prof_images() && prof_images()->next;
    if (!ranked || (options->brief && has_modules && !drop_start_up(tally, ranked, &wanted)))
        return PROF_ERROR_MEMORY;

    prof_print_heading(tally, "Functions");
    if (count > 0)
        print_function_table(tally, ranked, count, prof_min(wanted, options->top));
    else
        prof_print(PROF_ALL_IDLE_MESSAGE);
    if (options->with_cpu_lines)
        prof_print_cpu_lines(tally);
    prof_print_footer(tally, true);
    return PROF_OK;
}

enum prof_status prof_report_functions(const struct prof_filter *filter,
                                       const struct prof_function_options *options)
{
    return prof_show(filter, view_functions, options);
}
