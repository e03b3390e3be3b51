/* The report is up to four tables: in all, per call, per frame and per unit of work. */
#include "profiler/base/config.h"
#include "profiler/view/section/view.h"

const char *const prof_time_unit_names[] = {"ms", "us", "ns", "cycles", "percent", NULL};

struct section_table {
    const struct prof_section_tree *tree;
    struct prof_time_scale scale;
    struct prof_grid grid;
};

/* Gives the grid a section's lines, or with no node the lines at the foot. */
typedef void section_lines(struct section_table *table, const struct prof_section_node *node);

static uint64_t time_in_last_digits(const struct prof_time_scale *scale, uint64_t cycles)
{
    if (scale->unit == PROF_UNIT_CYCLES)
        return cycles;
    if (scale->unit == PROF_UNIT_PERCENT)
        return prof_scale(cycles, scale->fine ? 10000000 : 10000, scale->whole);
    uint64_t ns = prof_cycles_to_ns(scale->clock, cycles);
    return scale->unit == PROF_UNIT_MS && !scale->fine ? prof_scale(ns, 1, 1000) : ns;
}

/* Makes the scale fine if this time needs it. */
static void fit_time_scale(struct prof_time_scale *scale, uint64_t cycles)
{
    uint64_t fewest_digits = scale->unit == PROF_UNIT_PERCENT ? 1 : 10;
    if (cycles && time_in_last_digits(scale, cycles) < fewest_digits)
        scale->fine = true;
}

struct prof_number prof_time_text(const struct prof_time_scale *scale, uint64_t cycles)
{
    static const uint8_t decimals[][2] = {
        [PROF_UNIT_MS] = {3, 6}, [PROF_UNIT_US] = {3, 3}, [PROF_UNIT_PERCENT] = {2, 5}};
    return prof_decimal(time_in_last_digits(scale, cycles), decimals[scale->unit][scale->fine]);
}

static void set_time_cell(struct section_table *table, uint32_t cell, uint64_t cycles)
{
    table->grid.cells[cell] = prof_time_text(&table->scale, cycles);
}

static void end_section_line(struct section_table *table, const struct prof_section_node *node,
                             bool is_red)
{
    uint32_t depth = 0;
    for (const struct prof_section_node *at = node->parent; at && at->shown; at = at->parent)
        depth++;
    prof_grid_line(&table->grid, node->totals->name, depth, is_red ? PROF_RED : "");
}

static void total_line(struct section_table *table, const char *name, uint64_t cycles)
{
    set_time_cell(table, 1, cycles);
    table->grid.cells[5] = prof_percent(cycles, table->tree->profile->total);
    prof_grid_line(&table->grid, name, 0, "");
}

static void lines_in_all(struct section_table *table, const struct prof_section_node *node)
{
    uint64_t whole = table->tree->profile->total, other = whole;
    if (!node) {
        while ((node = prof_next_shown(table->tree, node)))
            other -= node->totals->self;
        total_line(table, "Other", other);
        total_line(table, "Total", whole);
        return;
    }
    const struct prof_section_totals *totals = node->totals;
    struct prof_number *cells = table->grid.cells;
    cells[0] = prof_decimal(totals->calls, 0);
    fit_time_scale(&table->scale, totals->total);
    set_time_cell(table, 1, totals->total);
    set_time_cell(table, 2, totals->self);
    set_time_cell(table, 3, totals->elapsed);
    cells[4] = (struct prof_number){"-"};
    if (node->parent && !node->exceeds_parent && totals->in_parent <= node->parent->totals->total)
        cells[4] = prof_percent(totals->in_parent, node->parent->totals->total);
    cells[5] = prof_percent(totals->total, whole);
    end_section_line(table, node, totals->overruns);
}

static void lines_per_call(struct section_table *table, const struct prof_section_node *node)
{
    if (!node || node->totals->calls == node->totals->recursive_calls)
        return;
    const struct prof_section_totals *totals = node->totals;
    fit_time_scale(&table->scale, totals->longest);
    set_time_cell(table, 0, totals->shortest);
    set_time_cell(table, 1, prof_scale(totals->total, 1, totals->calls - totals->recursive_calls));
    set_time_cell(table, 2, totals->longest);
    if (totals->expected) {
        set_time_cell(table, 3, totals->expected);
        table->grid.cells[4] = prof_decimal(totals->overruns, 0);
    }
    end_section_line(table, node, totals->overruns);
}

static void lines_per_frame(struct section_table *table, const struct prof_section_node *node)
{
    const struct prof_section_profile *profile = table->tree->profile;
    const struct prof_frame_times *times = node ? &node->totals->frames : &profile->frames;
    if (!times->total)
        return;
    fit_time_scale(&table->scale, times->worst);
    set_time_cell(table, 0, times->last);
    set_time_cell(table, 1, prof_scale(times->total, 1, profile->frame_count));
    set_time_cell(table, 2, times->worst);
    table->grid.cells[3] = prof_percent(times->total, profile->frames.total);
    if (node)
        end_section_line(table, node, false);
    else
        prof_grid_line(&table->grid, "Whole frame", 0, "");
}

static void lines_per_unit(struct section_table *table, const struct prof_section_node *node)
{
    const struct prof_section_totals *totals = node ? node->totals : NULL;
    struct prof_number *cells = table->grid.cells;
    for (uint32_t unit = 0; totals && unit < PROF_MAX_UNITS && totals->units[unit][0]; unit++) {
        uint64_t ns = prof_cycles_to_ns(table->scale.clock, totals->total);
        uint64_t cost = table->scale.unit == PROF_UNIT_CYCLES ? totals->total : ns;
        uint64_t work = totals->work[unit];
        prof_string_copy(cells[0].text, sizeof cells[0].text, totals->units[unit]);
        cells[1] = prof_decimal(work, 0);
        if (totals->calls)
            cells[2] = prof_decimal(prof_scale(work, 10, totals->calls), 1);
        if (totals->calls && work)
            cells[3] = prof_decimal(prof_scale(cost, 1000, work), 3);
        if (ns && prof_string_equal(totals->units[unit], "bytes"))
            cells[4] = prof_decimal(prof_scale(work, 100000, ns), 2);
        prof_grid_line(&table->grid, totals->name, 0, "");
    }
}

static void put_section_table(struct prof_sink *out, struct section_table *table,
                              section_lines *lines, const char *const *headings)
{
    enum {
        CHOOSE_DECIMALS,
        MEASURE,
        PRINT
    };
    table->scale.fine = false;
    for (uint32_t pass = CHOOSE_DECIMALS; pass <= PRINT; pass++) {
        if (pass != PRINT) {
            table->grid = (struct prof_grid){.out = out, .headings = headings, .measuring = true};
        } else if (table->grid.widths[0]) {
            prof_put(out, "\n");
            prof_grid_start(&table->grid);
        }
        for (const struct prof_section_node *at = NULL; (at = prof_next_shown(table->tree, at));)
            lines(table, at);
        lines(table, NULL);
    }
}

static void put_section_tables(struct prof_sink *out, struct section_table *table)
{
    static const char *const headings[][1 + PROF_GRID_COLUMNS + 1] = {
        {"Section", "Calls", "Total", "Self", "Elapsed", "%Parent", "%Total"},
        {"Per call", "Min", "Mean", "Max"},
        {"Per call", "Min", "Mean", "Max", "Expected", "Overruns"},
        {"Per frame", "Last", "Mean", "Worst", "%Frame"},
        {"Per unit", "Unit", "Count", "Per call", "ns each", "MB/s"},
        {"Per unit", "Unit", "Count", "Per call", "Cycles each", "MB/s"},
    };
    const struct prof_section_profile *profile = table->tree->profile;
    bool expects = false, in_cycles = table->scale.unit == PROF_UNIT_CYCLES;
    for (const struct prof_section_node *at = NULL; (at = prof_next_shown(table->tree, at));)
        expects |= at->totals->expected != 0;

    put_section_table(out, table, lines_in_all, headings[0]);
    put_section_table(out, table, lines_per_call, headings[1 + expects]);
    table->scale.whole = prof_scale(profile->frames.total, 1, profile->frame_count);
    put_section_table(out, table, lines_per_frame, headings[3]);
    put_section_table(out, table, lines_per_unit, headings[4 + in_cycles]);
}

static void put_sections_heading(struct prof_sink *out, const struct prof_section_profile *profile,
                                 enum prof_time_unit unit)
{
    uint64_t frames = profile->frame_count;
    uint64_t ns = prof_cycles_to_ns(&profile->clock, profile->frames.total);
    prof_put(out, "Sections in %s", prof_time_unit_names[unit]);
    if (profile->clock.hz)
        prof_put(out, ", on a clock of %s MHz", prof_decimal(profile->clock.hz / 1000, 3).text);
    if (frames)
        prof_put(out, "; %lu frame%s", frames, frames == 1 ? "" : "s");
    if (ns)
        prof_put(out, ", %s a second",
                 prof_decimal(prof_scale(frames, 10UL * PROF_NS_PER_SECOND, ns), 1).text);
    prof_put(out, "\n");
}

bool prof_view_sections(const struct prof_section_tree *tree, enum prof_time_unit unit,
                        struct prof_arena *arena, struct prof_sink *out)
{
    const struct prof_section_profile *profile = tree->profile;
    struct section_table *table = prof_alloc(arena, 1, sizeof *table);
    if (!table)
        return false;
    if (!profile->frame_count && !prof_next_shown(tree, NULL)) {
        prof_put(out,
                 "No section has been timed. Run marked code, or try Section or SectionProbe.\n");
        prof_put_section_notes(out, tree);
        return true;
    }
    table->tree = tree;
    table->scale = (struct prof_time_scale){&profile->clock, unit, profile->total, false};
    put_sections_heading(out, profile, unit);
    put_section_tables(out, table);
    prof_put(out, "\n");
    if (PROF_WITH_COUNTERS && profile->counters.preset != PROF_PRESET_OFF)
        prof_put_section_events(out, tree);
    prof_put_section_notes(out, tree);
    prof_put(out, PROF_DIM "Times are on the CPU, but for Elapsed. "
                           "The profiler's own cost is taken out." PROF_PLAIN "\n");
    prof_put_clock_line(out, &profile->clock, profile->cpu_count);
    return true;
}
