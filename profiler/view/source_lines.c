/* ProfLines. Code with no line gets one row a function, so the rows still add up. */
#include "profiler/image/lookup.h"
#include "profiler/profile/stack.h"
#include "profiler/view/page.h"

#define PROF_LINE_FIGURES_COLUMNS 26
#define PROF_NO_LINE "(no line)"

struct line_row {
    struct prof_hash_entry entry;
    struct prof_line line;
    const struct prof_function *function; /* the one with most of its samples at one address */
    uint64_t function_samples;
    bool in_several_functions;
    bool lacks_debug_data; /* and not only a line, which compilers leave out here and there */
    uint64_t self;
    struct prof_total total;
};

struct line_table {
    const struct prof_tally *tally;
    const struct prof_function *focus; /* NULL for all */
    struct prof_hash index;
    struct line_row **row_of_frame;
    struct prof_ranked *ranked;
    size_t count;
};

static struct line_row *row_for_line(struct line_table *table, struct prof_line line,
                                     const struct prof_function *function)
{
    uint64_t key = line.file ? (uintptr_t)line.file << 20 ^ line.line : function->index;
    struct line_row *row;
    for (; (row = prof_hash_find(&table->index, key)) != NULL; key++) {
        if (row->line.file == line.file && row->line.line == line.line &&
            (line.file || row->function == function))
            return row;
    }
    row = prof_hash_add(&table->index, key, sizeof *row);
    if (row) {
        row->line = line;
        row->function = function;
        table->ranked[table->count++].item = row;
    }
    return row;
}

static bool add_location_to_lines(struct line_table *table, const struct prof_location *location)
{
    struct prof_place place = prof_place_of(table->tally, location);
    for (const struct prof_frame *frame = &location->frame; frame; frame = frame->outer) {
        if (table->focus ? frame->function != table->focus
                         : frame->function == table->tally->idle_function)
            continue;
        struct line_row *row = row_for_line(table, prof_frame_line(&place, frame), frame->function);
        if (!row)
            return false;
        uint64_t self = frame == &location->frame ? location->self : 0;
        table->row_of_frame[frame->index] = row;
        row->self += self;
        row->lacks_debug_data |=
            !row->line.file && place.image &&
            !(place.symbol.name && prof_symbol_has_lines(place.image->tables, place.symbol));
        row->in_several_functions |= row->function != frame->function;
        if (self > row->function_samples) {
            row->function = frame->function;
            row->function_samples = self;
        }
    }
    return true;
}

static void count_line_totals(const struct line_table *table, struct prof_stack *stack)
{
    while (prof_stacks_next(stack)) {
        for (uint32_t level = 0; level < stack->count; level++) {
            struct line_row *row = table->row_of_frame[stack->frames[level]->index];
            if (row)
                prof_add_once(&row->total, stack->cursor.sample, stack->weight);
        }
    }
}

static bool sort_lines(struct line_table *table, bool by_total)
{
    for (size_t i = 0; i < table->count; i++) {
        const struct line_row *row = table->ranked[i].item;
        table->ranked[i].rank = ~(by_total ? row->total.weight : row->self);
    }
    return prof_sort(table->tally->arena, table->ranked, table->count);
}

static PROF_NOINLINE bool build_line_table(struct line_table *table)
{
    const struct prof_tally *tally = table->tally;
    struct prof_stack *stack = prof_stacks_start(tally);
    table->row_of_frame = prof_alloc(tally->arena, tally->frame_count, sizeof(struct line_row *));
    table->ranked = prof_alloc(tally->arena, tally->frame_count, sizeof *table->ranked);
    if (!stack || !table->row_of_frame || !table->ranked ||
        !prof_hash_init(&table->index, tally->arena))
        return false;

    for (const struct prof_location *at = tally->locations; at; at = at->next) {
        if (!add_location_to_lines(table, at))
            return false;
    }
    count_line_totals(table, stack);
    /* Within one function, a line that calls matters as much as one that works. */
    return sort_lines(table, !table->focus) && sort_lines(table, table->focus);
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
    if (prof_string_columns(tail) > columns)
        tail = name;
    while (prof_string_columns(tail) > columns)
        tail += prof_max(prof_character_length(prof_text_of(tail)), 1);
    return tail;
}

/* Returns the columns that it takes, of at most `columns`. With no `out`, it only measures. */
static uint32_t line_label(struct prof_sink *out, const struct line_row *row, uint32_t columns)
{
    if (!row->line.file) {
        if (out)
            prof_put(out, PROF_DIM PROF_NO_LINE PROF_PLAIN);
        return sizeof PROF_NO_LINE - 1;
    }
    struct prof_number number = prof_decimal(row->line.line, 0);
    uint32_t number_columns = 1 + prof_string_columns(number.text);
    const char *file =
        path_tail(row->line.file, (uint32_t)prof_sub_saturating(columns, number_columns));
    if (out)
        prof_put(out, "%s:" PROF_BOLD "%s" PROF_PLAIN, file, number.text);
    return prof_string_columns(file) + number_columns;
}

static PROF_NOINLINE void print_line_table(struct prof_sink *out, const struct line_table *table,
                                           size_t shown)
{
    uint64_t busy = table->tally->busy;
    uint64_t left = table->focus ? table->focus->self : busy;
    uint32_t room = prof_columns_beside(out, PROF_LINE_FIGURES_COLUMNS + 2);
    uint32_t label_room = out->keeps_names_whole ? UINT32_MAX : table->focus ? room : room * 3 / 5;
    uint32_t widest = sizeof "Line" - 1;
    for (size_t i = 0; i < shown; i++)
        widest = (uint32_t)prof_max(widest, line_label(NULL, table->ranked[i].item, label_room));

    prof_put(out, PROF_BOLD "  Self%%  Total%% %8.8s  %-*s%s" PROF_PLAIN "\n",
             prof_amount_heading(table->tally, "Samples"), table->focus ? 0 : (int)widest + 2,
             "Line", table->focus ? "" : "Function");
    for (size_t i = 0; i < shown; i++) {
        const struct line_row *row = table->ranked[i].item;
        prof_put_style(out, prof_heat_style(row->self, busy));
        prof_put(out, "%7s" PROF_PLAIN " %7s %8s  ", prof_percent(row->self, busy).text,
                 table->tally->profile->depth ? prof_percent(row->total.weight, busy).text : "-",
                 prof_amount(table->tally, row->self).text);
        uint32_t used = line_label(out, row, label_room);
        if (!table->focus) {
            const char *more = row->in_several_functions ? ", ..." : "";
            prof_put(out, "%*s", (int)(widest + 2 - used), "");
            prof_put_label(out, table->tally,
                           prof_label_of(row->function, row->function->is_inlined),
                           (uint32_t)prof_sub_saturating(room, widest + prof_text_of(more).length));
            prof_put(out, PROF_DIM "%s" PROF_PLAIN, more);
        }
        prof_put(out, "\n");
        left -= row->self;
    }
    if (shown < table->count)
        prof_put(out, PROF_DIM "and %zu more, with %s%% (%s %s); top=%zu shows all" PROF_PLAIN "\n",
                 table->count - shown, prof_percent(left, busy).text,
                 prof_amount(table->tally, left).text, prof_amount_heading(table->tally, "samples"),
                 table->count);
}

/* For each image that has rows without a line: why, and what to do. */
static void print_missing_line_notes(struct prof_sink *out, const struct line_table *table)
{
    for (const struct prof_image *image = table->tally->profile->map.images; image;
         image = image->next) {
        uint64_t self = 0;
        bool lacks_lines = false;
        for (size_t i = 0; i < table->count; i++) {
            const struct line_row *row = table->ranked[i].item;
            if (row->lacks_debug_data && row->function->image == image) {
                self += row->self;
                lacks_lines = true;
            }
        }
        uint64_t busy = table->tally->busy;
        if (table->focus ? !lacks_lines : self * 100 < busy)
            continue;
        struct prof_tables_summary summary = prof_tables_summarize(image->tables);
        if (summary.lines_damaged)
            prof_put_note(out, "the source lines of %s are damaged; build it again with -g",
                          image->name);
        else if (summary.line_count == 0)
            prof_put_note(out, "%s has no source lines; build it with -g and do not strip it",
                          image->name);
        else
            prof_put_note(out, "part of %s has no source lines; build that part with -g too",
                          image->name);
    }
    if (!table->tally->profile->map.images)
        prof_put_note(out, "no code has tables; load them from an ELF file that was built with -g");
}

enum prof_status prof_view_lines(struct prof_tally *tally, struct prof_sink *out, const void *given)
{
    const struct prof_function_view_options *options = given;
    struct line_table table = {.tally = tally};
    if (options->function.length) {
        enum prof_status status = prof_choose_function(out, tally, options->function, &table.focus);
        if (status != PROF_OK || !table.focus)
            return status;
    }
    if (!build_line_table(&table))
        return PROF_ERROR_MEMORY;

    prof_put_heading(out, tally, "Lines", table.focus);
    if (table.count) {
        print_line_table(out, &table, prof_min(table.count, options->top));
        print_missing_line_notes(out, &table);
    } else {
        prof_put(out, PROF_ALL_IDLE_MESSAGE);
    }
    prof_put_footer(out, tally, tally->profile->depth > 0);
    return PROF_OK;
}
