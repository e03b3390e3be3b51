/* A ring of lines, so that scrolling costs one line and not a screen. */
#include "kernel/console/grid.h"

#include "kernel/console/font.h"
#include "kernel/memory/bytes.h"
#include "kernel/memory/pages.h"
#include "profiler/base/numbers.h"

#define RING_LINES 4096

struct grid grid;

static union cell *ring;
static uint32_t top_line;
static uint32_t alternate_lines; /* scrolled on the alternate screen; 0 on the main one */

bool grid_init(uint32_t columns, uint32_t rows)
{
    ring = pages_allocate(pages_for(sizeof(*ring) * RING_LINES * columns));
    grid = (struct grid){.columns = columns, .rows = rows};
    for (uint32_t row = 0; ring && row < rows; row++)
        grid_erase(row, 0, columns, DEFAULT_PAPER);
    return ring != NULL;
}

union cell *grid_row(int32_t row)
{
    return ring + (size_t)((top_line + (uint32_t)row) % RING_LINES) * grid.columns;
}

void grid_erase(uint32_t row, uint32_t first_column, uint32_t end_column, uint8_t paper)
{
    union cell blank = {{GLYPH_BLANK, DEFAULT_INK, paper}};
    union cell *cells = grid_row((int32_t)row) + first_column;
    size_t count = prof_sub_saturating(end_column, first_column);

    __asm__ volatile("rep stosl" : "+D"(cells), "+c"(count) : "a"(blank.bits) : "memory");
}

/* Moves the rows [top, end) onto [top + 1, end + 1). */
static void move_down(uint32_t top, uint32_t end)
{
    for (int32_t row = (int32_t)end; row > (int32_t)top; row--)
        memcpy(grid_row(row), grid_row(row - 1), grid.columns * sizeof(union cell));
}

/* The whole ring turns, so the rows outside the region are first moved the other way. */
void grid_scroll_up(uint32_t top, uint32_t end)
{
    if (top) {
        union cell leaving[MAX_GRID_COLUMNS];
        memcpy(leaving, grid_row((int32_t)top), grid.columns * sizeof(union cell));
        move_down(0, top);
        memcpy(grid_row(0), leaving, grid.columns * sizeof(union cell));
    }
    move_down(end, grid.rows);
    top_line++;
    alternate_lines += alternate_lines != 0;
    grid.history = (uint32_t)prof_min(grid.history + 1, RING_LINES - grid.rows - 1);
    grid_erase(end - 1, 0, grid.columns, DEFAULT_PAPER);
}

void grid_scroll_down(uint32_t top, uint32_t end)
{
    move_down(top, end - 1);
    grid_erase(top, 0, grid.columns, DEFAULT_PAPER);
}

void grid_use_alternate(bool wanted)
{
    if (wanted && !alternate_lines) {
        for (uint32_t row = 0; row < grid.rows; row++)
            grid_scroll_up(0, grid.rows);
        alternate_lines = grid.rows;
    } else if (!wanted) {
        uint32_t lines = (uint32_t)prof_min(alternate_lines, grid.history);
        top_line -= lines;
        grid.history -= lines;
        alternate_lines = 0;
    }
}
