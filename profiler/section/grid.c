#include "profiler/section/grid.h"

#include "profiler/core/numbers.h"

#define PROF_GRID_MOST_INDENT 12
#define PROF_GRID_NARROWEST_NAME 10

static uint32_t grid_text_width(const char *text)
{
    return prof_text_columns(prof_text_of(text));
}

static void widen_grid_column(struct prof_grid *grid, uint32_t column, uint32_t width)
{
    grid->widths[column] = (uint8_t)prof_max(grid->widths[column], prof_min(width, UINT8_MAX));
}

static uint32_t grid_figure_count(const struct prof_grid *grid)
{
    uint32_t count = 0;
    while (count < PROF_GRID_COLUMNS && grid->headings[1 + count])
        count++;
    return count;
}

void prof_grid_start(struct prof_grid *grid)
{
    uint32_t count = grid_figure_count(grid);
    uint32_t figures_width = 0;
    for (uint32_t column = 1; column <= count; column++) {
        widen_grid_column(grid, column, grid_text_width(grid->headings[column]));
        figures_width += grid->widths[column] += 2;
    }
    uint64_t room = prof_excess(prof_console_columns() - 1, figures_width);
    grid->widths[0] = (uint8_t)prof_max(prof_min(grid->widths[0], room), PROF_GRID_NARROWEST_NAME);
    grid->measuring = false;

    prof_print(PROF_BOLD "%-*s", grid->widths[0], grid->headings[0]);
    for (uint32_t column = 1; column <= count; column++)
        prof_print("%*s", grid->widths[column], grid->headings[column]);
    prof_print(PROF_PLAIN "\n");
}

static void print_grid_line(const struct prof_grid *grid, const char *name, uint32_t indent)
{
    uint32_t count = grid_figure_count(grid);
    uint32_t width = indent + grid_text_width(name);
    prof_print("%*s%s", (int)indent, "", name);
    if (width > grid->widths[0]) {
        prof_print("\n");
        width = 0;
    }
    prof_print_repeated(" ", grid->widths[0] - width);
    while (count && !grid->cells[count - 1].text[0])
        count--;
    for (uint32_t cell = 0; cell < count; cell++)
        prof_print("%*s", grid->widths[1 + cell], grid->cells[cell].text);
}

void prof_grid_line(struct prof_grid *grid, const char *name, uint32_t depth, const char *style)
{
    uint32_t indent = (uint32_t)prof_min(2 * (uint64_t)depth, PROF_GRID_MOST_INDENT);
    if (grid->measuring) {
        widen_grid_column(grid, 0, indent + grid_text_width(name));
    } else {
        if (style)
            prof_print_style(style);
        print_grid_line(grid, name, indent);
        prof_print(style ? PROF_PLAIN "\n" : "\n");
    }
    for (uint32_t cell = 0; cell < PROF_GRID_COLUMNS; cell++) {
        if (grid->measuring)
            widen_grid_column(grid, 1 + cell, grid_text_width(grid->cells[cell].text));
        grid->cells[cell].text[0] = '\0';
    }
}
