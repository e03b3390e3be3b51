#include "profiler/host/annotate/annotate.h"

#include "profiler/host/annotate/listing.h"
#include "profiler/host/annotate/source.h"
#include "profiler/host/report/images.h"
#include "profiler/view/page.h"

enum {
    MOST_SYMBOLS = 5,
    CONTEXT_ROWS = 3,     /* kept on each side of a stretch that is left out */
    LONGEST_STRETCH = 40, /* of rows with no samples that is shown whole */
    FIGURES_COLUMNS = 18,
    NUMBER_COLUMNS = 9 /* a line's number or an instruction's offset */
};

#define HEADING_FORMAT PROF_BOLD "    Self%%  Total%% %7s  " PROF_PLAIN

struct page {
    struct prof_sink *out;
    const struct annotate_options *options;
    struct listing listing;
};

/* A row of either table. */
struct row {
    const struct figures *figures; /* NULL for a line with no code */
    const void *item;
};

static uint64_t total_of(const struct row *row)
{
    return row->figures ? row->figures->total.weight : 0;
}

/* A row is hot if it has half as much as the hottest. */
static void print_figures(const struct page *page, const struct row *row, uint64_t hottest)
{
    const struct prof_tally *tally = page->listing.tally;
    uint64_t total = total_of(row), self = total ? row->figures->self : 0;
    bool is_hot = total && 2 * total >= hottest;
    prof_put_style(page->out, is_hot ? PROF_RED : "");
    prof_put(page->out, "%c %7s %7s ", is_hot ? '>' : ' ',
             self ? prof_percent(self, tally->busy).text : "",
             !total                  ? ""
             : tally->profile->depth ? prof_percent(total, tally->busy).text
                                     : "-");
}

static uint32_t room_for_text(const struct page *page)
{
    return page->out->keeps_names_whole
               ? UINT32_MAX
               : prof_columns_beside(page->out, FIGURES_COLUMNS + NUMBER_COLUMNS);
}

/* How many rows from `at` on are left out: the inside of a long stretch with no samples. */
static guint rows_left_out(const struct page *page, const GArray *rows, guint at)
{
    const struct row *row = (void *)rows->data;
    guint first = at, end = at;
    while (first && at - first <= CONTEXT_ROWS && !total_of(&row[first - 1]))
        first--;
    if (page->options->shows_all || at - first != CONTEXT_ROWS)
        return 0;
    while (end < rows->len && !total_of(&row[end]))
        end++;
    return end - first > LONGEST_STRETCH ? end - at - CONTEXT_ROWS : 0;
}

static void print_rows(struct page *page, const GArray *rows, uint64_t hottest, const char *unit,
                       void (*print)(struct page *, const struct row *, uint64_t, void *),
                       void *context)
{
    for (guint i = 0; i < rows->len && !prof_cancelled(page->out); i++) {
        guint skipped = rows_left_out(page, rows, i);
        if (skipped)
            prof_put(page->out,
                     PROF_DIM "%*s... %u %s with no samples; --all shows them" PROF_PLAIN "\n",
                     FIGURES_COLUMNS + NUMBER_COLUMNS, "", skipped, unit);
        i += skipped;
        print(page, &g_array_index(rows, struct row, i), hottest, context);
    }
}

/* ---- Source ---- */

struct source_cursor {
    const struct source_text *source;
    const struct row *first_row;
    uint32_t first_line;
};

static int compare_callees(const void *left, const void *right)
{
    uint64_t first = ((const struct listed_callee *)left)->total.weight;
    uint64_t second = ((const struct listed_callee *)right)->total.weight;
    return (first < second) - (first > second);
}

static void print_callees(const struct page *page, const struct listed_line *line)
{
    const struct prof_tally *tally = page->listing.tally;
    g_array_sort(line->callees, compare_callees);
    for (guint i = 0; i < line->callees->len; i++) {
        const struct listed_callee *callee = &g_array_index(line->callees, struct listed_callee, i);
        prof_put(page->out, PROF_CYAN "%*s%*s-> ", FIGURES_COLUMNS - 1,
                 prof_percent(callee->total.weight, tally->busy).text, NUMBER_COLUMNS + 1, "");
        prof_put_label(page->out, tally, prof_label_of(callee->function, callee->is_inlined),
                       (uint32_t)prof_sub_saturating(room_for_text(page), strlen("-> ")));
        prof_put(page->out, PROF_PLAIN "\n");
    }
}

static void print_source_row(struct page *page, const struct row *row, uint64_t hottest,
                             void *context)
{
    const struct source_cursor *cursor = context;
    const struct listed_line *listed = row->item;
    uint32_t number =
        listed ? listed->line.line : cursor->first_line + (uint32_t)(row - cursor->first_row);
    print_figures(page, row, hottest);
    prof_put(page->out, "%7s  ", number ? prof_decimal(number, 0).text : "-");
    if (!number)
        prof_put(page->out, "(no line)");
    else if (number <= cursor->source->line_count)
        prof_put_plain_label(page->out, cursor->source->lines[number - 1], room_for_text(page));
    prof_put(page->out, PROF_PLAIN "\n");
    if (listed)
        print_callees(page, listed);
}

static void print_source_notes(const struct page *page, const char *path,
                               const struct source_text *source, uint32_t last_line)
{
    if (!source->lines)
        prof_put_note(page->out,
                      "%s was not found.\n      Give the folder that holds it with --sources DIR.",
                      path);
    else if (last_line > source->line_count)
        prof_put_note(page->out, "%s is shorter than the file that was compiled", source->path);
    else if (!source->is_copy)
        prof_put(page->out,
                 PROF_DIM
                 "This is %s as it is now; any edit since the build moves lines." PROF_PLAIN "\n",
                 source->path);
}

static const char *from_here(const char *path)
{
    g_autofree char *here = g_get_current_dir();
    return g_str_has_prefix(path, here) && path[strlen(here)] == '/' ? path + strlen(here) + 1
                                                                     : path;
}

/* With the text, it also shows the lines between them, and a few around. */
static void print_file(struct page *page, struct listed_line **lines, guint count, uint64_t hottest)
{
    const struct annotate_options *options = page->options;
    const char *path = lines[0]->line.file;
    struct source_text source = {0};
    if (path)
        source = source_read(path, options->source_folders, options->result_folder);
    uint32_t last = lines[count - 1]->line.line;
    uint32_t first = (uint32_t)prof_sub_saturating(lines[0]->line.line, CONTEXT_ROWS) + 1;
    uint32_t next = first;
    g_autoptr(GArray) rows = g_array_new(false, true, sizeof(struct row));
    for (guint i = 0; i < count; next = lines[i++]->line.line + 1) {
        if (last <= source.line_count && path)
            g_array_set_size(rows, rows->len + lines[i]->line.line - next);
        struct row row = {&lines[i]->figures, lines[i]};
        g_array_append_val(rows, row);
    }
    g_array_set_size(rows, rows->len + (last < source.line_count));

    prof_put(page->out, "\n" HEADING_FORMAT "%s\n", "Line", path ? from_here(path) : "(no file)");
    struct source_text shown = last <= source.line_count ? source : (struct source_text){0};
    print_rows(page, rows, hottest, "lines", print_source_row,
               &(struct source_cursor){&shown, (void *)rows->data, first});
    if (path)
        print_source_notes(page, path, &source, last);
    g_strfreev(source.lines);
    g_free(source.path);
}

static void print_source(struct page *page)
{
    struct listed_line **lines = (struct listed_line **)page->listing.lines->pdata;
    guint count = page->listing.lines->len;
    uint64_t hottest = 0;
    for (guint i = 0; i < count; i++)
        hottest = MAX(hottest, lines[i]->figures.total.weight);
    for (guint first = 0, end = 0; first < count; first = end) {
        while (end < count && lines[end]->line.file == lines[first]->line.file)
            end++;
        print_file(page, lines + first, end - first, hottest);
    }
    if (!lines[0]->line.file)
        prof_put_note(page->out, "it has no source lines; build it with -g, and do not strip it");
}

/* ---- Instructions ---- */

struct code_cursor {
    struct prof_symbol symbol;
    char *last_label;
};

/* The function's line; then, in inlined code, the innermost function and its line. */
static char *label_at(const struct page *page, uint32_t offset, const char **inlined_name)
{
    const struct prof_tables *tables = page->listing.function->image->tables;
    struct prof_line own, inner = prof_tables_find_line(tables, offset);
    uint32_t call = prof_tables_find_inlined_call(tables, offset);
    listing_line_at(&page->listing, offset, &own);
    GString *label = g_string_new("");
    g_string_printf(label, own.file ? "line %u" : "no line", own.line);
    *inlined_name = NULL;
    if (call && prof_tables_inlined_call(tables, call).function != page->listing.number) {
        *inlined_name = prof_tables_inlined_call(tables, call).name;
        if (inner.file)
            g_string_append_printf(label, ", %s:%u", basename(inner.file), inner.line);
        g_string_append(label, " in ");
    }
    return g_string_free(label, false);
}

static void print_instruction_row(struct page *page, const struct row *row, uint64_t hottest,
                                  void *context)
{
    struct code_cursor *cursor = context;
    const struct instruction *instruction = row->item;
    struct prof_sink *out = page->out;
    const char *inlined;
    g_autofree char *label = label_at(page, instruction->start, &inlined);
    char *whole = g_strconcat(label, inlined, NULL);
    bool has_lines = ((struct listed_line *)page->listing.lines->pdata[0])->line.file;
    if (has_lines && g_strcmp0(whole, cursor->last_label) != 0) {
        prof_put(out, PROF_DIM "%*s; %s", FIGURES_COLUMNS, "", label);
        uint32_t room = prof_columns_beside(out, FIGURES_COLUMNS + strlen("; ") + strlen(label));
        if (inlined)
            prof_put_label(out, page->listing.tally,
                           (struct prof_label){.name = inlined, .is_inlined = true}, room);
        prof_put(out, PROF_PLAIN "\n");
    }
    g_free(cursor->last_label);
    cursor->last_label = whole;

    print_figures(page, row, hottest);
    prof_put(out, "+0x%04X  ", instruction->start - cursor->symbol.start);
    prof_put_plain_label(out, instruction->text, room_for_text(page));
    prof_put(out, PROF_PLAIN "\n");
}

static void print_symbol(struct page *page, const struct listed_symbol *listed, uint64_t hottest)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct row));
    for (guint i = 0; i < listed->instructions->len; i++) {
        const struct instruction *at = &g_array_index(listed->instructions, struct instruction, i);
        struct row row = {&listed->figures[i], at};
        if (total_of(&row) || listing_line_at(&page->listing, at->start, &(struct prof_line){0}))
            g_array_append_val(rows, row);
    }
    bool is_own = listed->symbol.function == page->listing.number;
    const char *title = is_own ? "In " : "Inlined in ";
    prof_put(page->out, "\n" HEADING_FORMAT "%s", "Offset", title);
    prof_put_label(page->out, page->listing.tally, (struct prof_label){.name = listed->symbol.name},
                   (uint32_t)prof_sub_saturating(room_for_text(page), strlen(title)));
    prof_put(page->out, "\n");
    struct code_cursor cursor = {listed->symbol, NULL};
    print_rows(page, rows, hottest, "instructions", print_instruction_row, &cursor);
    g_free(cursor.last_label);
}

static void print_code(struct page *page)
{
    struct listed_symbol **symbols = (struct listed_symbol **)page->listing.symbols->pdata;
    guint count = page->listing.symbols->len, shown = 0;
    uint64_t hottest = 0;
    for (; shown < count && symbols[shown]->instructions->len; shown++) {
        for (guint i = 0; i < symbols[shown]->instructions->len; i++)
            hottest = MAX(hottest, symbols[shown]->figures[i].total.weight);
    }
    for (guint i = 0; i < shown; i++)
        print_symbol(page, symbols[i], hottest);
    prof_put(page->out, "\n");
    if (page->listing.disassembler.problem)
        prof_put_note(page->out, "no instructions: %s", page->listing.disassembler.problem);
    else if (shown < count)
        prof_put(page->out, "It has samples in %u more symbols; --all shows them.\n",
                 count - shown);
}

enum prof_status annotate_view(struct prof_tally *tally, struct prof_sink *out, const void *given)
{
    const struct annotate_options *options = given;
    static struct page page; /* what it holds lasts until the program ends */
    page = (struct page){out, options, {.tally = tally}};
    struct listing *listing = &page.listing;
    enum prof_status status =
        prof_choose_function(out, tally, prof_text_of(options->function), &listing->function);
    if (status != PROF_OK || !listing->function)
        return status;
    if (!prof_function_in_tables(listing->function, &listing->number))
        return prof_put_error(out, PROF_ERROR_NOT_FOUND,
                              "%s has no symbol; give its ELF file with --symbols",
                              listing->function->name);
    listing->disassembler.file = images_file_of(options->capture, listing->function->image);
    listing_count(listing, options->shows_all ? UINT32_MAX : MOST_SYMBOLS);

    prof_put_heading(out, tally, "Annotated code", listing->function);
    print_source(&page);
    print_code(&page);
    prof_put(out, PROF_DIM "> marks the hottest rows, and -> what a line calls." PROF_PLAIN "\n");
    prof_put_footer(out, tally, true);
    return PROF_OK;
}
