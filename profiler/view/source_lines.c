/* ProfLines. Code with no line gets one row a function, so the rows still add up. */
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/report/cursor.h"
#include "profiler/report/footer.h"
#include "profiler/report/functions.h"
#include "profiler/report/place.h"
#include "profiler/view/naming.h"
#include "profiler/view/view.h"

#define PROF_LINE_FIGURES_COLUMNS 26
#define PROF_NO_LINE "(no line)"

struct line_row {
    struct prof_entry entry;
    struct prof_line line;
    const struct prof_function *function; /* the one with most of its samples at one address */
    uint32_t function_samples;
    bool in_several_functions;
    uint32_t self;
    struct prof_once total;
};

struct line_table {
    const struct prof_tally *tally;
    const struct prof_function *focus; /* NULL for all */
    struct prof_index index;
    struct line_row **row_of_site;
    struct prof_ranked *ranked;
    size_t count;
};

static struct line_row *row_for_line(struct line_table *table, struct prof_line line,
                                     const struct prof_function *function)
{
    uint64_t key = line.file ? (uintptr_t)line.file << 20 ^ line.line : function->index;
    struct line_row *row;
    for (; (row = prof_index_find(&table->index, key)) != NULL; key++) {
        if (row->line.file == line.file && row->line.line == line.line &&
            (line.file || row->function == function))
            return row;
    }
    row = prof_index_add(&table->index, key, sizeof *row);
    if (row) {
        row->line = line;
        row->function = function;
        table->ranked[table->count++].item = row;
    }
    return row;
}

static bool add_site_to_lines(struct line_table *table, const struct prof_site *site)
{
    struct prof_place place;
    prof_locate(site->entry.key, &place);
    struct line_row *row = row_for_line(table, prof_line_at(&place), site->function);
    if (!row)
        return false;
    table->row_of_site[site->index] = row;
    row->self += site->self;
    row->in_several_functions |= row->function != site->function;
    if (site->self > row->function_samples) {
        row->function = site->function;
        row->function_samples = site->self;
    }
    return true;
}

static void count_line_totals(const struct line_table *table)
{
    struct prof_cursor cursor;
    prof_cursor_start(&cursor, table->tally);
    for (uint32_t sample = 1; prof_cursor_next(&cursor); sample++) {
        for (uint32_t level = 0; level < prof_sample_frame_count(cursor.slot); level++) {
            uint64_t frame = prof_sample_frames(cursor.slot)[level];
            struct line_row *row = table->row_of_site[prof_site_of(table->tally, frame)->index];
            if (row)
                prof_count_once(&row->total, sample);
        }
    }
}

static bool build_line_table(struct line_table *table)
{
    const struct prof_tally *tally = table->tally;
    table->row_of_site = prof_scratch(tally->site_index.count, sizeof(struct line_row *));
    table->ranked = prof_scratch(tally->site_index.count, sizeof *table->ranked);
    if (!table->row_of_site || !table->ranked ||
        !prof_index_init(&table->index, tally->site_index.count))
        return false;

    for (const struct prof_site *site = tally->sites; site; site = site->next) {
        bool wanted =
            table->focus ? site->function == table->focus : site->function != tally->idle_function;
        if (wanted && !add_site_to_lines(table, site))
            return false;
    }
    count_line_totals(table);
    /* Within one function, a line that calls is as telling as one that works. */
    for (size_t i = 0; i < table->count; i++) {
        const struct line_row *row = table->ranked[i].item;
        uint64_t major = table->focus ? row->total.samples : row->self;
        table->ranked[i].rank = ~(major << 32 | (table->focus ? row->self : row->total.samples));
    }
    return prof_sort(table->ranked, table->count);
}

/* The file's name and its folder, or as much of their end as fits. */
static const char *path_tail(const char *path, uint32_t columns)
{
    const char *tail = path;
    const char *name = path;
    for (const char *at = path; *at; at++) {
        if (*at == '/') {
            tail = name;
            name = at + 1;
        }
    }
    if (prof_text_columns(prof_text_of(tail)) > columns)
        tail = name;
    while (prof_text_columns(prof_text_of(tail)) > columns)
        tail += prof_max(prof_character_length(prof_text_of(tail)), 1);
    return tail;
}

/* Returns the columns that it takes, of at most `columns`. */
static uint32_t line_label(const struct line_row *row, uint32_t columns, bool print)
{
    if (!row->line.file) {
        if (print)
            prof_print(PROF_DIM PROF_NO_LINE PROF_PLAIN);
        return sizeof PROF_NO_LINE - 1;
    }
    struct prof_number number = prof_decimal(row->line.line, 0);
    uint32_t number_columns = 1 + prof_text_columns(prof_text_of(number.text));
    const char *file = path_tail(row->line.file, (uint32_t)prof_excess(columns, number_columns));
    if (print)
        prof_print("%s:" PROF_BOLD "%s" PROF_PLAIN, file, number.text);
    return prof_text_columns(prof_text_of(file)) + number_columns;
}

static void print_line_table(const struct line_table *table, size_t shown)
{
    uint32_t busy = table->tally->samples - table->tally->idle;
    uint32_t left = table->focus ? table->focus->self : busy;
    uint32_t room = (uint32_t)prof_excess(prof_console_columns(), PROF_LINE_FIGURES_COLUMNS + 2);
    uint32_t label_room = table->focus ? room : room * 3 / 5;
    uint32_t widest = sizeof "Line" - 1;
    for (size_t i = 0; i < shown; i++)
        widest = (uint32_t)prof_max(widest, line_label(table->ranked[i].item, label_room, false));

    prof_print(PROF_BOLD "  Self%%  Total%%  Samples  %-*s%s" PROF_PLAIN "\n",
               table->focus ? 0 : (int)widest + 2, "Line", table->focus ? "" : "Function");
    for (size_t i = 0; i < shown; i++) {
        const struct line_row *row = table->ranked[i].item;
        prof_print_style(prof_heat_style(row->self, busy));
        prof_print("%7s" PROF_PLAIN " %7s %8u  ", prof_percent(row->self, busy).text,
                   prof_session.depth ? prof_percent(row->total.samples, busy).text : "-",
                   row->self);
        uint32_t used = line_label(row, label_room, true);
        if (!table->focus) {
            const char *more = row->in_several_functions ? ", ..." : "";
            prof_print("%*s", (int)(widest + 2 - used), "");
            prof_print_function(row->function,
                                (uint32_t)prof_excess(room, widest + prof_text_of(more).length));
            prof_print(PROF_DIM "%s" PROF_PLAIN, more);
        }
        prof_print("\n");
        left -= row->self;
    }
    if (shown < table->count)
        prof_print(PROF_DIM "and %zu more, with %s%% (%u samples); top=%zu shows all" PROF_PLAIN
                            "\n",
                   table->count - shown, prof_percent(left, busy).text, left, table->count);
}

/* For each image that has rows without a line: why, and what to do. */
static void print_missing_line_notes(const struct line_table *table)
{
    for (const struct prof_image *image = prof_images(); image; image = image->next) {
        uint64_t self = 0;
        bool lacks_lines = false;
        for (size_t i = 0; i < table->count; i++) {
            const struct line_row *row = table->ranked[i].item;
            if (!row->line.file && row->function->image == image) {
                self += row->self;
                lacks_lines = true;
            }
        }
        uint32_t busy = table->tally->samples - table->tally->idle;
        if (table->focus ? !lacks_lines : self * 100 < busy)
            continue;
        struct prof_tables_summary summary = prof_tables_summarize(image->tables);
        if (summary.lines_damaged)
            prof_note("the source lines of %s are damaged; build it again with -g", image->name);
        else if (summary.line_count == 0)
            prof_note("%s has no source lines; build it with -g and do not strip it", image->name);
        else
            prof_note("part of %s has no source lines; build that part with -g too", image->name);
    }
    if (!prof_images())
        prof_note("no code has tables; load them from an ELF file that was built with -g");
}

enum prof_status prof_view_lines(struct prof_tally *tally, const void *given)
{
    const struct prof_function_view_options *options = given;
    struct line_table table = {.tally = tally};
    if (options->function.length) {
        enum prof_status status = prof_choose_function(tally, options->function, &table.focus);
        if (status != PROF_OK || !table.focus)
            return status;
    }
    if (!build_line_table(&table))
        return PROF_ERROR_MEMORY;

    prof_print_heading(tally, "Lines");
    if (table.focus)
        prof_print_function_summary(tally, table.focus);
    if (table.count) {
        print_line_table(&table, prof_min(table.count, options->top));
        print_missing_line_notes(&table);
    } else {
        prof_print(PROF_ALL_IDLE_MESSAGE);
    }
    prof_print_footer(tally, prof_session.depth > 0);
    return PROF_OK;
}
