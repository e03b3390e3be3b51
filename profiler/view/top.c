/* One picture of ProfTop. */
#include "profiler/profile/cursor.h"
#include "profiler/view/page.h"

#define PROF_TOP_FUNCTIONS 10
#define PROF_TOP_FEWEST_FUNCTIONS 3
#define PROF_TOP_OTHER_ROWS 3    /* the title, the headings and the rule */
#define PROF_TOP_OUTPUT_ROWS 6   /* left for the command's own output */
#define PROF_TOP_LOAD_COLUMNS 20 /* for one CPU, at the least */
#define PROF_TOP_LOAD_TEXT_COLUMNS 14
#define PROF_TOP_FIGURES_COLUMNS 26
#define PROF_TOP_MODULE_COLUMNS 12

static void print_top_title(struct prof_sink *out, const struct prof_tally *tally,
                            const struct prof_top_options *options)
{
    prof_put(out, PROF_BOLD "Top" PROF_PLAIN ": ");
    if (options->window_ms)
        prof_put(out, "the last %s s", prof_decimal(prof_scale(options->window_ms, 1, 10), 2).text);
    else
        prof_put(out, "the whole profile");
    if (prof_is_weighted(tally))
        prof_put(out, ", %s %s", prof_amount(tally, tally->weight).text,
                 prof_unit_shown(tally->kind));
    else
        prof_put(out, ", %u samples", tally->samples);
    if (!prof_is_of_all_time(tally))
        prof_put(out, " of %s", prof_kind_name(tally));
    if (options->place != PROF_PANEL_IN_LINE) {
        /* A live picture has no footer, so only the last one gives the reason. */
        if (tally->warnings.texts[PROF_WARNING_MISSED][0] ||
            tally->warnings.texts[PROF_WARNING_CLOCK][0])
            prof_put(out, PROF_YELLOW ", which are in doubt" PROF_PLAIN);
        prof_put(out, PROF_DIM "; any key ends it" PROF_PLAIN);
    }
    prof_put(out, "\n");
}

/* By CPU, and of all tasks, whichever the filter chose. NULL if scratch memory has run out. */
static const uint64_t *count_samples_in_window(const struct prof_tally *tally)
{
    uint64_t *samples = prof_alloc(tally->arena, tally->profile->cpu_count, sizeof *samples);
    if (!samples)
        return NULL;
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++)
        samples[cpu] =
            tally->filter->task.length ? tally->cpus[cpu].idle_in_window : tally->cpus[cpu].weight;
    if (!tally->filter->task.length)
        return samples;
    struct prof_cursor cursor;
    for (prof_cursor_start_unfiltered(&cursor, tally); prof_cursor_next(&cursor);)
        samples[cursor.cpu] += prof_sample_time(cursor.sample) >= tally->filter->since;
    return samples;
}

/* With a filter on tasks, the load is that of the chosen ones. */
static void print_cpu_load(struct prof_sink *out, const struct prof_tally *tally, uint32_t cpu,
                           uint64_t all, uint32_t columns)
{
    const struct prof_cpu_tally *counts = &tally->cpus[cpu];
    uint64_t busy = counts->weight - counts->tasks[PROF_TASK_IDLE].weight;

    prof_put(out, "CPU %-2u ", cpu);
    if (!counts->cpu->knows_tasks || all == 0) {
        prof_put(out, "%-*s", (int)columns - 7, "unknown");
        return;
    }
    prof_put(out, "%3lu%% " PROF_GREEN, prof_scale(busy, 100, all));
    prof_put_bar(out, busy, all, columns - PROF_TOP_LOAD_TEXT_COLUMNS);
    prof_put(out, PROF_DIM "| " PROF_PLAIN);
}

static uint32_t loads_in_a_row(const struct prof_sink *out, const struct prof_tally *tally)
{
    uint64_t wanted = tally->cpu_count <= 2 ? tally->cpu_count : tally->cpu_count <= 8 ? 2 : 4;
    return (uint32_t)prof_max(prof_min(wanted, prof_columns(out) / PROF_TOP_LOAD_COLUMNS), 1);
}

static void print_cpu_loads(struct prof_sink *out, const struct prof_tally *tally,
                            const uint64_t *samples_in_window)
{
    uint32_t in_a_row = loads_in_a_row(out, tally);
    uint32_t columns = (uint32_t)prof_max(prof_columns(out) / in_a_row, PROF_TOP_LOAD_COLUMNS);
    uint32_t printed = 0;
    for (uint32_t cpu = 0; cpu < tally->profile->cpu_count; cpu++) {
        if (!tally->cpus[cpu].cpu)
            continue;
        print_cpu_load(out, tally, cpu, samples_in_window[cpu], columns);
        if (++printed % in_a_row == 0 || printed == tally->cpu_count)
            prof_put(out, "\n");
    }
}

static void print_top_functions(struct prof_sink *out, const struct prof_tally *tally,
                                const struct prof_ranked *ranked, size_t count)
{
    uint64_t busy = tally->busy;
    uint32_t room = prof_columns_beside(out, PROF_TOP_FIGURES_COLUMNS + PROF_TOP_MODULE_COLUMNS);
    uint32_t bar = room / 3;
    uint32_t name = (uint32_t)prof_sub_saturating(room - bar, 2);

    prof_put(out, PROF_BOLD "%6s%%  +/-95%% %8.8s  %*s %-*s Module" PROF_PLAIN "\n",
             prof_is_of_all_time(tally) ? "Busy" : "Self", prof_amount_heading(tally, "Samples"),
             (int)bar, "", (int)name, "Function");
    for (size_t i = 0; i < count; i++) {
        const struct prof_function *function = ranked[i].item;
        if (function->self == 0)
            break;
        prof_put_style(out, prof_heat_style(function->self, busy));
        prof_put(out, "%7s %7s %8s  ", prof_percent(function->self, busy).text,
                 prof_margin_of(tally, function->self).text,
                 prof_amount(tally, function->self).text);
        prof_put_bar(out, function->self, busy, bar);
        prof_put(out, PROF_PLAIN " ");
        prof_put_name_cell(out, tally, function, name);
        prof_put(out, " " PROF_CYAN);
        uint32_t module =
            PROF_TOP_MODULE_COLUMNS - (function->is_inlined ? PROF_INLINED_MARK_COLUMNS : 0);
        prof_put_text(out, prof_text_of(prof_function_module(function)),
                      out->keeps_names_whole ? UINT32_MAX : module);
        prof_put(out, PROF_PLAIN);
        prof_put_inlined_mark(out, tally, function->is_inlined);
        prof_put(out, "\n");
    }
    if (busy == 0)
        prof_put(out, PROF_ALL_IDLE_MESSAGE);
}

enum prof_status prof_view_top(struct prof_tally *tally, struct prof_sink *out, const void *given)
{
    const struct prof_top_options *options = given;
    bool in_line = options->place == PROF_PANEL_IN_LINE;
    uint32_t fixed_rows =
        PROF_TOP_OTHER_ROWS +
        (tally->cpu_count + loads_in_a_row(out, tally) - 1) / loads_in_a_row(out, tally);
    uint64_t spare = prof_sub_saturating(prof_rows(out), fixed_rows + PROF_TOP_OUTPUT_ROWS);
    uint32_t functions =
        (uint32_t)prof_min(PROF_TOP_FUNCTIONS, prof_max(spare, PROF_TOP_FEWEST_FUNCTIONS));
    uint32_t rows = fixed_rows + functions;
    if (!in_line)
        rows = (uint32_t)prof_min(rows, prof_sub_saturating(prof_rows(out), 2));

    size_t count = 0;
    const struct prof_ranked *ranked = prof_rank_functions(tally, false, &count);
    const uint64_t *samples_in_window = count_samples_in_window(tally);
    struct prof_panel *panel =
        prof_panel_begin(tally->arena, out, options->pinned, options->place, rows);
    if (!ranked || !samples_in_window || !panel)
        return PROF_ERROR_MEMORY;

    /* A panel has no room for rows that are longer than the console is wide. */
    struct prof_sink *picture = out->keeps_names_whole ? out : &panel->sink;
    print_top_title(picture, tally, options);
    if (!prof_recording_of(tally->profile) && prof_is_of_all_time(tally))
        print_cpu_loads(picture, tally, samples_in_window);
    print_top_functions(picture, tally, ranked, prof_min(count, functions));
    if (!in_line)
        prof_panel_rule(panel);
    prof_panel_show(panel);
    if (in_line)
        prof_put_footer(out, tally, false);
    return PROF_OK;
}
