/* ProfDiff: each function's own time against the baseline's, matched by module and name. */
#include "profiler/core/clock.h"
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/report/footer.h"
#include "profiler/view/baseline.h"
#include "profiler/view/naming.h"
#include "profiler/view/view.h"

#define PROF_DIFF_FIGURES_COLUMNS 58
#define PROF_DIFF_MARKED_RANK ((uint64_t)1 << 63)

enum diff_side {
    DIFF_BEFORE,
    DIFF_AFTER
};

struct diff_row {
    struct prof_entry entry;
    const struct prof_image *image;
    const char *name;
    bool name_is_shared;
    uint32_t samples[2];
};

struct diff_table {
    struct prof_comparison comparison;
    struct diff_row all;
    struct prof_index index;
    struct prof_ranked *ranked;
    size_t count, marked;
};

static const char *diff_module(const struct prof_image *image)
{
    return image ? image->name : "";
}

/* Namesakes in other modules lie at the following keys. */
static bool add_to_diff(struct diff_table *table, struct prof_baseline_row from,
                        enum diff_side side)
{
    uint64_t key = prof_string_hash(from.name);
    bool is_shared = false;
    struct diff_row *row;
    for (; (row = prof_index_find(&table->index, key)) != NULL; key++) {
        if (!prof_string_equal(row->name, from.name))
            continue;
        if (prof_string_equal(diff_module(row->image), diff_module(from.image)))
            break;
        is_shared = true;
        row->name_is_shared = row->image;
    }
    if (!row) {
        row = prof_index_add(&table->index, key, sizeof *row);
        if (!row)
            return false;
        *row = (struct diff_row){row->entry, from.image, from.name, is_shared && from.image, {0}};
        table->ranked[table->count++].item = row;
    }
    row->samples[side] += from.samples;
    table->all.samples[side] += from.samples;
    return true;
}

static bool fill_diff(struct diff_table *table, const struct prof_baseline *baseline,
                      const struct prof_tally *tally)
{
    size_t most = (size_t)baseline->row_count + tally->function_index.count;
    table->ranked = prof_scratch(most, sizeof *table->ranked);
    if (!table->ranked || !prof_index_init(&table->index, most))
        return false;

    const struct prof_baseline_chunk *chunk = baseline->chunks;
    for (uint32_t i = 0; i < baseline->row_count;) {
        if (!add_to_diff(table, chunk->rows[i % PROF_BASELINE_CHUNK_ROWS], DIFF_BEFORE))
            return false;
        if (++i % PROF_BASELINE_CHUNK_ROWS == 0)
            chunk = chunk->next;
    }
    for (const struct prof_function *at = tally->functions; at; at = at->next) {
        if (at->self && at != tally->idle_function &&
            !add_to_diff(table, prof_baseline_row_of(at), DIFF_AFTER))
            return false;
    }
    return true;
}

static uint64_t diff_ns(const struct diff_table *table, const struct diff_row *row,
                        enum diff_side side)
{
    const struct prof_extent *extent =
        side == DIFF_BEFORE ? &table->comparison.before : &table->comparison.after;
    return prof_scale(extent->ns, row->samples[side], extent->samples);
}

static uint64_t diff_change_ns(const struct diff_table *table, const struct diff_row *row)
{
    uint64_t before = diff_ns(table, row, DIFF_BEFORE);
    uint64_t after = diff_ns(table, row, DIFF_AFTER);
    return prof_max(before, after) - prof_min(before, after);
}

static bool diff_is_marked(const struct diff_table *table, const struct diff_row *row)
{
    return diff_change_ns(table, row) >
           prof_noise_ns(&table->comparison, row->samples[DIFF_BEFORE], row->samples[DIFF_AFTER]);
}

/* The marked rows first, then by the size of the change. */
static bool rank_diff(struct diff_table *table)
{
    table->comparison.tests = 1; /* the row of all */
    for (size_t i = 0; i < table->count; i++) {
        const struct diff_row *row = table->ranked[i].item;
        table->comparison.tests +=
            prof_is_testable(row->samples[DIFF_BEFORE], row->samples[DIFF_AFTER]);
    }
    for (size_t i = 0; i < table->count; i++) {
        const struct diff_row *row = table->ranked[i].item;
        bool marked = diff_is_marked(table, row);
        table->marked += marked;
        table->ranked[i].rank =
            ~((marked ? PROF_DIFF_MARKED_RANK : 0) | diff_change_ns(table, row));
    }
    return prof_sort(table->ranked, table->count);
}

/* With as many decimals as fit in seven columns. */
static struct prof_number diff_milliseconds(uint64_t ns)
{
    uint64_t hundredths = prof_scale(ns, 1, 10000);
    return hundredths < 1000000 ? prof_decimal(hundredths, 2)
                                : prof_decimal(prof_scale(ns, 1, 1000000), 0);
}

static void print_relative_change(uint64_t before, uint64_t after)
{
    char text[12];
    uint64_t tenths = prof_scale(prof_max(before, after) - prof_min(before, after), 1000, before);
    if (before == 0)
        prof_string_copy(text, sizeof text, after ? "new" : "");
    else if (tenths < 10000)
        prof_format_string(text, sizeof text, "%c%s%%", after < before ? '-' : '+',
                           prof_decimal(tenths, 1).text);
    else
        prof_format_string(text, sizeof text, "x%lu",
                           prof_min(prof_scale(after, 1, before), 999999));
    prof_print("%8s", text);
}

static void print_diff_row(const struct diff_table *table, const struct diff_row *row)
{
    uint64_t before = diff_ns(table, row, DIFF_BEFORE);
    uint64_t after = diff_ns(table, row, DIFF_AFTER);
    uint64_t noise =
        prof_noise_ns(&table->comparison, row->samples[DIFF_BEFORE], row->samples[DIFF_AFTER]);
    bool marked = diff_is_marked(table, row);

    if (marked)
        prof_print_style(after > before ? PROF_RED : PROF_GREEN);
    prof_print("%8s %8s", diff_milliseconds(before).text, diff_milliseconds(after).text);
    print_relative_change(before, after);
    prof_print(" %8s", noise == UINT64_MAX ? "-" : diff_milliseconds(noise).text);
    for (enum diff_side side = DIFF_BEFORE; side <= DIFF_AFTER; side++)
        prof_print(" %6s", prof_percent(row->samples[side], table->all.samples[side]).text);
    prof_print("  %-6s  ", !marked ? "" : after > before ? "slower" : "faster");
    prof_print_function(&(struct prof_function){.image = row->image,
                                                .name = row->name,
                                                .name_is_shared = row->name_is_shared},
                        (uint32_t)prof_excess(prof_console_columns(), PROF_DIFF_FIGURES_COLUMNS));
    prof_print(PROF_PLAIN "\n");
}

static void print_diff(const struct diff_table *table, uint32_t top)
{
    size_t shown = prof_min(table->count, table->marked + top);
    prof_print(PROF_BOLD "Diff" PROF_PLAIN
                         ": each function's own time, and its share of busy time\n");
    prof_print(PROF_BOLD
               "  Old ms   New ms  Change Noise ms   Old%%   New%%          Function" PROF_PLAIN
               "\n");
    for (size_t i = 0; i < shown; i++)
        print_diff_row(table, table->ranked[i].item);
    if (shown < table->count)
        prof_print(PROF_DIM "and %zu more within the noise; top=%zu shows all" PROF_PLAIN "\n",
                   table->count - shown, table->count - table->marked);
    print_diff_row(table, &table->all);

    if (table->marked)
        prof_print("%zu function%s changed", table->marked, table->marked == 1 ? "" : "s");
    else
        prof_print(diff_is_marked(table, &table->all) ? "Only the total changed"
                                                      : "Nothing changed");
    prof_print(" by more than the noise (1%% false alarms a table).\n");
}

static void print_diff_notes(const struct prof_baseline *baseline, const struct prof_tally *tally)
{
    if (baseline->session_number == prof_session.number && baseline->scope == prof_scope_of(tally))
        prof_note("the baseline was kept from this same profile; take a new one to compare");
    if (baseline->scope != prof_scope_of(tally))
        prof_note("the baseline is of other CPUs or tasks; give both the same cpu= and task=");
    if (baseline->rate_hz != prof_session.rate_hz || baseline->depth != prof_session.depth)
        prof_note("the baseline is at %u Hz and depth %u, so sampling's own cost differs",
                  baseline->rate_hz, baseline->depth);
    if (prof_clock() != PROF_CLOCK_EXACT)
        prof_note("on this clock, load and caches move times by more than the noise shown");
}

enum prof_status prof_view_diff(struct prof_tally *tally, const void *top)
{
    const struct prof_baseline *baseline = prof_baseline();
    if (!baseline)
        return prof_fail(PROF_ERROR_NOT_FOUND,
                         "ProfDiff: there is no baseline; ProfKeep one, then profile again");
    struct diff_table *table = prof_scratch(1, sizeof *table);
    if (!table)
        return PROF_ERROR_MEMORY;
    table->comparison.before = baseline->extent;
    table->comparison.after = prof_extent_of(tally);
    table->all.name = "[all busy time]";
    if (!fill_diff(table, baseline, tally) || !rank_diff(table))
        return PROF_ERROR_MEMORY;

    print_diff(table, *(const uint32_t *)top);
    print_diff_notes(baseline, tally);
    prof_print_footer(tally, false);
    return PROF_OK;
}
