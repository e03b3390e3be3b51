#include "profiler/view/top_frame.h"

#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/report/cursor.h"
#include "profiler/report/footer.h"
#include "profiler/report/functions.h"

#define PROF_TOP_FUNCTIONS 10
#define PROF_TOP_FEWEST_FUNCTIONS 3
#define PROF_TOP_OTHER_ROWS 3    /* the title, the headings and the rule */
#define PROF_TOP_OUTPUT_ROWS 6   /* left for the command's own output */
#define PROF_TOP_LOAD_COLUMNS 20 /* for one CPU, at the least */
#define PROF_TOP_LOAD_TEXT_COLUMNS 14
#define PROF_TOP_FIGURES_COLUMNS 26
#define PROF_TOP_MODULE_COLUMNS 12

static void add_top_title(struct prof_panel *panel, const struct prof_tally *tally,
                          const struct prof_top_frame *frame)
{
    prof_panel_print(panel, PROF_BOLD "Top" PROF_PLAIN ": ");
    if (frame->window_ms)
        prof_panel_print(panel, "the last %s s",
                         prof_decimal(prof_scale(frame->window_ms, 1, 10), 2).text);
    else
        prof_panel_print(panel, "the whole profile");
    prof_panel_print(panel, ", %u samples", tally->samples);
    if (frame->place != PROF_PANEL_IN_LINE)
        prof_panel_print(panel, PROF_DIM "; any key ends it" PROF_PLAIN);
    prof_panel_print(panel, "\n");
}

/* By CPU, and of all tasks, whichever the filter chose. NULL if scratch memory has run out. */
static const uint32_t *count_samples_in_window(const struct prof_tally *tally)
{
    uint32_t *samples = prof_scratch(prof_recorder_count, sizeof *samples);
    if (!samples)
        return NULL;
    if (!tally->filter->task.length) {
        for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++)
            samples[cpu] = tally->cpus[cpu].samples;
        return samples;
    }
    struct prof_cursor cursor;
    prof_cursor_start(&cursor, tally);
    cursor.unfiltered = true;
    while (prof_cursor_next(&cursor))
        samples[cursor.cpu] += prof_sample_time(cursor.slot) >= tally->filter->since;
    return samples;
}

/* With a filter on tasks, the load is that of the chosen ones. */
static void add_cpu_load(struct prof_panel *panel, const struct prof_tally *tally, uint32_t cpu,
                         uint32_t all, uint32_t columns)
{
    const struct prof_cpu_tally *counts = &tally->cpus[cpu];
    uint32_t busy = counts->samples - counts->tasks[PROF_ROW_IDLE].samples;

    prof_panel_print(panel, "CPU %-2u ", cpu);
    if (!counts->recorder->knows_tasks || all == 0) {
        prof_panel_print(panel, "%-*s", (int)columns - 7, "unknown");
        return;
    }
    prof_panel_print(panel, "%3lu%% " PROF_GREEN, prof_scale(busy, 100, all));
    prof_output_bar(&panel->output, busy, all, columns - PROF_TOP_LOAD_TEXT_COLUMNS);
    prof_panel_print(panel, PROF_DIM "| " PROF_PLAIN);
}

static uint32_t loads_in_a_row(const struct prof_tally *tally)
{
    uint64_t wanted = tally->cpu_count <= 2 ? tally->cpu_count : tally->cpu_count <= 8 ? 2 : 4;
    return (uint32_t)prof_max(prof_min(wanted, prof_console_columns() / PROF_TOP_LOAD_COLUMNS), 1);
}

static void add_cpu_loads(struct prof_panel *panel, const struct prof_tally *tally,
                          const uint32_t *samples_in_window)
{
    uint32_t in_a_row = loads_in_a_row(tally);
    uint32_t columns = (uint32_t)prof_max(prof_console_columns() / in_a_row, PROF_TOP_LOAD_COLUMNS);
    uint32_t added = 0;
    for (uint32_t cpu = 0; cpu < prof_recorder_count; cpu++) {
        if (!tally->cpus[cpu].recorder)
            continue;
        add_cpu_load(panel, tally, cpu, samples_in_window[cpu], columns);
        if (++added % in_a_row == 0 || added == tally->cpu_count)
            prof_panel_print(panel, "\n");
    }
}

static void add_top_functions(struct prof_panel *panel, const struct prof_tally *tally,
                              const struct prof_ranked *ranked, size_t count)
{
    uint32_t busy = tally->samples - tally->idle;
    uint32_t room = (uint32_t)prof_excess(prof_console_columns(),
                                          PROF_TOP_FIGURES_COLUMNS + PROF_TOP_MODULE_COLUMNS);
    uint32_t bar = room / 3;
    uint32_t name = (uint32_t)prof_excess(room - bar, 2);

    prof_panel_print(panel, PROF_BOLD "  Busy%%  +/-95%%  Samples  %*s %-*s Module" PROF_PLAIN "\n",
                     (int)bar, "", (int)name, "Function");
    for (size_t i = 0; i < count; i++) {
        const struct prof_function *function = ranked[i].item;
        if (function->self == 0)
            break;
        prof_panel_style(panel, prof_heat_style(function->self, busy));
        prof_panel_print(panel, "%7s %7s %8u  ", prof_percent(function->self, busy).text,
                         prof_decimal(prof_margin(function->self, busy), 2).text, function->self);
        prof_output_bar(&panel->output, function->self, busy, bar);
        prof_panel_print(panel, PROF_PLAIN " ");
        prof_output_fitted(&panel->output, function->name, name);
        prof_panel_print(panel, " " PROF_CYAN);
        prof_output_text(&panel->output, prof_text_of(prof_function_module(function)),
                         PROF_TOP_MODULE_COLUMNS);
        prof_panel_print(panel, PROF_PLAIN "\n");
    }
    if (busy == 0)
        prof_panel_print(panel, PROF_ALL_IDLE_MESSAGE);
}

enum prof_status prof_view_top_frame(struct prof_tally *tally, const void *options)
{
    const struct prof_top_frame *frame = options;
    bool in_line = frame->place == PROF_PANEL_IN_LINE;
    uint32_t fixed_rows = PROF_TOP_OTHER_ROWS +
                          (tally->cpu_count + loads_in_a_row(tally) - 1) / loads_in_a_row(tally);
    uint64_t spare = prof_excess(prof_console_rows(), fixed_rows + PROF_TOP_OUTPUT_ROWS);
    uint32_t functions =
        (uint32_t)prof_min(PROF_TOP_FUNCTIONS, prof_max(spare, PROF_TOP_FEWEST_FUNCTIONS));
    uint32_t rows = fixed_rows + functions;
    if (!in_line)
        rows = (uint32_t)prof_min(rows, prof_excess(prof_console_rows(), 2));

    size_t count = 0;
    const struct prof_ranked *ranked = prof_rank_functions(tally, false, &count);
    const uint32_t *samples_in_window = count_samples_in_window(tally);
    struct prof_panel *panel =
        ranked && samples_in_window ? prof_panel_begin(frame->place, rows) : NULL;
    if (!panel)
        return PROF_ERROR_MEMORY;

    add_top_title(panel, tally, frame);
    add_cpu_loads(panel, tally, samples_in_window);
    add_top_functions(panel, tally, ranked, prof_min(count, functions));
    if (!in_line)
        prof_panel_rule(panel);
    prof_panel_show(panel);
    if (in_line)
        prof_print_footer(tally, false);
    return PROF_OK;
}
