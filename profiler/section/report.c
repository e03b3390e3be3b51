/* The report is up to four tables: in all, per call, per frame and per unit of work. */
#include "profiler/section/report.h"

#include "profiler/core/clock.h"
#include "profiler/core/memory.h"
#include "profiler/core/numbers.h"
#include "profiler/counter/counters.h"
#include "profiler/section/grid.h"

struct prof_section_table {
    const struct prof_section_summary *summary;
    struct prof_time_scale scale;
    struct prof_grid grid;
};

typedef void prof_section_lines(struct prof_section_table *table,
                                const struct prof_section_row *row);

static void put_time(struct prof_section_table *table, uint32_t cell, uint64_t cycles)
{
    table->grid.cells[cell] = prof_time_text(&table->scale, cycles);
}

static void put_row(struct prof_section_table *table, const struct prof_section_row *row,
                    const char *style)
{
    uint32_t depth = 0;
    for (const struct prof_section_row *at = row->parent; at && at->shown; at = at->parent)
        depth++;
    prof_grid_line(&table->grid, row->section.name, depth, style);
}

static void total_line(struct prof_section_table *table, const char *name, uint64_t cycles)
{
    put_time(table, 1, cycles);
    table->grid.cells[5] = prof_percent(cycles, table->summary->total);
    prof_grid_line(&table->grid, name, 0, NULL);
}

/* With no row, the lines at the foot. */
static void lines_in_all(struct prof_section_table *table, const struct prof_section_row *row)
{
    const struct prof_section_summary *summary = table->summary;
    struct prof_number *cells = table->grid.cells;
    if (!row) {
        uint64_t other = summary->total;
        for (uint32_t i = 0; i < summary->count; i++)
            other -= summary->rows[i]->shown ? summary->rows[i]->self : 0;
        total_line(table, "Other", other);
        total_line(table, "Total", summary->total);
        return;
    }
    cells[0] = prof_decimal(row->calls, 0);
    prof_time_scale_fit(&table->scale, row->total);
    put_time(table, 1, row->total);
    put_time(table, 2, row->self);
    put_time(table, 3, row->elapsed);
    bool has_share = row->parent && !row->exceeds_parent && row->in_parent <= row->parent->total;
    cells[4] =
        has_share ? prof_percent(row->in_parent, row->parent->total) : (struct prof_number){"-"};
    cells[5] = prof_percent(row->total, summary->total);
    put_row(table, row, row->overruns ? PROF_RED : NULL);
}

static void lines_per_call(struct prof_section_table *table, const struct prof_section_row *row)
{
    if (!row || row->calls == row->recursive_calls)
        return;
    prof_time_scale_fit(&table->scale, row->longest);
    put_time(table, 0, row->shortest);
    put_time(table, 1, prof_scale(row->total, 1, row->calls - row->recursive_calls));
    put_time(table, 2, row->longest);
    if (row->section.expected) {
        put_time(table, 3, row->section.expected);
        table->grid.cells[4] = prof_decimal(row->overruns, 0);
    }
    put_row(table, row, row->overruns ? PROF_RED : NULL);
}

static void lines_per_frame(struct prof_section_table *table, const struct prof_section_row *row)
{
    const struct prof_frames *frames = &table->summary->frames;
    uint64_t total = row ? row->section.in_frames : frames->total;
    if (!total)
        return;
    prof_time_scale_fit(&table->scale, row ? row->section.worst_frame : frames->worst);
    put_time(table, 0, row ? row->section.last_frame : frames->last);
    put_time(table, 1, prof_scale(total, 1, frames->count));
    put_time(table, 2, row ? row->section.worst_frame : frames->worst);
    table->grid.cells[3] = prof_percent(total, frames->total);
    if (row)
        put_row(table, row, NULL);
    else
        prof_grid_line(&table->grid, "Whole frame", 0, NULL);
}

static void lines_per_unit(struct prof_section_table *table, const struct prof_section_row *row)
{
    struct prof_number *cells = table->grid.cells;
    for (uint32_t unit = 0; row && unit < PROF_MAX_UNITS && row->section.units[unit][0]; unit++) {
        uint64_t ns = prof_cycles_to_ns(row->total);
        uint64_t cost = table->scale.unit == PROF_UNIT_CYCLES ? row->total : ns;
        uint64_t work = row->work[unit];
        prof_string_copy(cells[0].text, sizeof cells[0].text, row->section.units[unit]);
        cells[1] = prof_decimal(work, 0);
        if (row->calls)
            cells[2] = prof_decimal(prof_scale(work, 10, row->calls), 1);
        if (row->calls && work)
            cells[3] = prof_decimal(prof_scale(cost, 1000, work), 3);
        if (ns && prof_string_equal(row->section.units[unit], "bytes"))
            cells[4] = prof_decimal(prof_scale(work, 100000, ns), 2);
        prof_grid_line(&table->grid, row->section.name, 0, NULL);
    }
}

static void print_section_table(struct prof_section_table *table, prof_section_lines *lines,
                                const char *const headings[1 + PROF_GRID_COLUMNS])
{
    enum {
        CHOOSE_DECIMALS,
        MEASURE,
        PRINT
    };
    const struct prof_section_summary *summary = table->summary;
    table->scale.fine = false;
    for (uint32_t pass = CHOOSE_DECIMALS; pass <= PRINT; pass++) {
        if (pass != PRINT) {
            table->grid = (struct prof_grid){.measuring = true};
            __builtin_memcpy(table->grid.headings, headings, sizeof table->grid.headings);
        } else if (table->grid.widths[0]) {
            prof_print("\n");
            prof_grid_start(&table->grid);
        }
        for (uint32_t i = 0; i < summary->count; i++)
            if (summary->rows[i]->shown)
                lines(table, summary->rows[i]);
        lines(table, NULL);
    }
}

static void print_section_tables(struct prof_section_table *table)
{
    static const char *const headings[][1 + PROF_GRID_COLUMNS] = {
        {"Section", "Calls", "Total", "Self", "Elapsed", "%Parent", "%Total"},
        {"Per call", "Min", "Mean", "Max"},
        {"Per call", "Min", "Mean", "Max", "Expected", "Overruns"},
        {"Per frame", "Last", "Mean", "Worst", "%Frame"},
        {"Per unit", "Unit", "Count", "Per call", "ns each", "MB/s"},
        {"Per unit", "Unit", "Count", "Per call", "Cycles each", "MB/s"},
    };
    const struct prof_section_summary *summary = table->summary;
    bool expects = false;
    for (uint32_t i = 0; i < summary->count; i++)
        expects |= summary->rows[i]->shown && summary->rows[i]->section.expected;

    print_section_table(table, lines_in_all, headings[0]);
    print_section_table(table, lines_per_call, headings[1 + expects]);
    table->scale.whole = prof_scale(summary->frames.total, 1, summary->frames.count);
    print_section_table(table, lines_per_frame, headings[3]);
    print_section_table(table, lines_per_unit,
                        headings[4 + (table->scale.unit == PROF_UNIT_CYCLES)]);
}

static void print_sections_heading(const struct prof_frames *frames, enum prof_time_unit unit)
{
    prof_print("Sections in %s", prof_time_unit_names[unit]);
    if (prof_host.tsc_hz)
        prof_print(", on a clock of %s MHz", prof_decimal(prof_host.tsc_hz / 1000, 3).text);
    if (frames->count)
        prof_print("; %lu frame%s", frames->count, frames->count == 1 ? "" : "s");
    uint64_t ns = prof_cycles_to_ns(frames->total);
    if (ns)
        prof_print(", %s a second",
                   prof_decimal(prof_scale(frames->count, 10UL * PROF_NS_PER_SECOND, ns), 1).text);
    prof_print("\n");
}

enum prof_status prof_report_sections(const struct prof_section_summary *summary,
                                      enum prof_time_unit unit)
{
    struct prof_section_table *table = prof_scratch(1, sizeof *table);
    if (!table)
        return PROF_ERROR_MEMORY;
    bool has_rows = summary->frames.count;
    for (uint32_t i = 0; i < summary->count; i++)
        has_rows |= summary->rows[i]->shown;
    if (!has_rows) {
        prof_print("No section has been timed. Run marked code, or try Section or SectionProbe.\n");
        prof_print_section_notes(summary);
        return PROF_OK;
    }
    table->summary = summary;
    table->scale = (struct prof_time_scale){.unit = unit, .whole = summary->total};
    print_sections_heading(&summary->frames, unit);
    print_section_tables(table);
    prof_print("\n");
    PROF_IF_COUNTING(prof_counters_print_sections(summary));
    prof_print_section_notes(summary);
    prof_print(
        PROF_DIM
        "Times are on the CPU, but for Elapsed. The profiler's own cost is taken out." PROF_PLAIN
        "\n");
    prof_print_clock_line();
    return PROF_OK;
}
