/* Remembers which cell each place on the screen shows. */

#include "kernel/console/font.h"
#include "kernel/console/grid.h"
#include "kernel/console/pen.h"
#include "kernel/drivers/framebuffer.h"
#include "kernel/memory/heap.h"
#include "profiler/base/numbers.h"

#define MARGIN 8 /* pixels, at the least */
#define MIN_ROWS 2

_Static_assert(FONT_WIDTH == STRIP_WIDTH, "a glyph is drawn as one strip");

static uint32_t left, top;
static uint32_t pixels[256];
static union cell *shown; /* all zero bits are a blank in the default paper */

bool screen_init(uint32_t max_columns)
{
    uint32_t width, height;

    if (!framebuffer_init(&width, &height) || !font_init())
        return false;
    uint32_t columns =
        (uint32_t)prof_min(prof_sub_saturating(width, 2 * (uint64_t)MARGIN) / FONT_WIDTH,
                           prof_min(max_columns, MAX_GRID_COLUMNS));
    uint32_t rows = (uint32_t)prof_min(
        prof_sub_saturating(height, 2 * (uint64_t)MARGIN) / FONT_HEIGHT, MAX_GRID_ROWS);
    shown = heap_allocate(sizeof(*shown) * columns * rows);
    if (!columns || rows < MIN_ROWS || !shown || !grid_init(columns, rows))
        return false;

    left = (width - columns * FONT_WIDTH) / 2;
    top = (height - rows * FONT_HEIGHT) / 2;
    for (uint32_t index = 0; index < PROF_COUNT_OF(pixels); index++)
        pixels[index] = framebuffer_pixel(pen_color((uint8_t)index));
    framebuffer_fill(pixels[DEFAULT_PAPER]);
    return true;
}

static void draw_cell(uint32_t column, uint32_t row, union cell cell, union cell old)
{
    bool same_colors =
        cell.paper == old.paper &&
        (cell.ink == old.ink || cell.glyph == GLYPH_BLANK || old.glyph == GLYPH_BLANK);

    if (same_colors && cell.glyph == old.glyph)
        return;
    framebuffer_draw(&(struct strip){
        .x = left + column * FONT_WIDTH,
        .y = top + row * FONT_HEIGHT,
        .height = FONT_HEIGHT,
        .ink = pixels[cell.ink],
        .paper = pixels[cell.paper],
        .rows = font_rows(cell.glyph),
        .old_rows = same_colors ? font_rows(old.glyph) : NULL,
    });
}

static void draw_row(uint32_t row, const union cell *cells)
{
    const uint32_t columns = grid.columns;
    union cell *old = shown + (size_t)row * columns;

    for (uint32_t column = 0; column < columns; column++) {
        if (cells[column].bits != old[column].bits) {
            draw_cell(column, row, cells[column], old[column]);
            old[column] = cells[column];
        }
    }
}

void screen_draw(uint32_t lines_back)
{
    union cell *cursor = grid_row((int32_t)grid.cursor_row) + grid.cursor_column;
    union cell under_cursor = *cursor;

    if (!grid.cursor_hidden)
        *cursor = (union cell){{under_cursor.glyph, DEFAULT_PAPER, DEFAULT_INK}};
    for (uint32_t row = 0; row < grid.rows; row++)
        draw_row(row, grid_row((int32_t)row - (int32_t)lines_back));
    *cursor = under_cursor;
}
