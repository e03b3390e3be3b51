#include "profiler/view/section/view.h"

#define PROF_GRID_MOST_INDENT 12
#define PROF_GRID_NARROWEST_NAME 10

static void widen_grid_column(struct prof_grid *grid, uint32_t column, uint32_t width)
{
    grid->widths[column] = (uint8_t)prof_max(grid->widths[column], prof_min(width, UINT8_MAX));
}

void prof_grid_start(struct prof_grid *grid)
{
    uint32_t figures_width = 0;
    for (uint32_t column = 1; grid->headings[column]; column++) {
        widen_grid_column(grid, column, prof_string_columns(grid->headings[column]));
        figures_width += grid->widths[column] += 2;
    }
    uint64_t room = prof_sub_saturating(prof_columns(grid->out) - 1, figures_width);
    grid->widths[0] = (uint8_t)prof_max(prof_min(grid->widths[0], room), PROF_GRID_NARROWEST_NAME);
    grid->measuring = false;

    prof_put(grid->out, PROF_BOLD "%-*s", grid->widths[0], grid->headings[0]);
    for (uint32_t column = 1; grid->headings[column]; column++)
        prof_put(grid->out, "%*s", grid->widths[column], grid->headings[column]);
    prof_put(grid->out, PROF_PLAIN "\n");
}

static void print_grid_line(const struct prof_grid *grid, const char *name, uint32_t indent)
{
    uint32_t count = PROF_GRID_COLUMNS;
    uint32_t width = indent + prof_string_columns(name);
    prof_put(grid->out, "%*s%s", (int)indent, "", name);
    if (width > grid->widths[0]) {
        prof_put(grid->out, "\n");
        width = 0;
    }
    prof_put_repeated(grid->out, " ", grid->widths[0] - width);
    while (count && !grid->cells[count - 1].text[0])
        count--;
    for (uint32_t cell = 0; cell < count; cell++)
        prof_put(grid->out, "%*s", grid->widths[1 + cell], grid->cells[cell].text);
}

void prof_grid_line(struct prof_grid *grid, const char *name, uint32_t depth, const char *style)
{
    uint32_t indent = (uint32_t)prof_min(2 * (uint64_t)depth, PROF_GRID_MOST_INDENT);
    if (grid->measuring) {
        widen_grid_column(grid, 0, indent + prof_string_columns(name));
    } else {
        prof_put_style(grid->out, style);
        print_grid_line(grid, name, indent);
        prof_put(grid->out, *style ? PROF_PLAIN "\n" : "\n");
    }
    for (uint32_t cell = 0; cell < PROF_GRID_COLUMNS; cell++) {
        if (grid->measuring)
            widen_grid_column(grid, 1 + cell, prof_string_columns(grid->cells[cell].text));
        grid->cells[cell].text[0] = '\0';
    }
}
