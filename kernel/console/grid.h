/* The screen's text, and what has scrolled off it: terminal.c writes it and screen.c draws it.
 * Every call needs the console's mutex. */
#ifndef KERNEL_CONSOLE_GRID_H
#define KERNEL_CONSOLE_GRID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_GRID_COLUMNS 256
#define MAX_GRID_ROWS 128

/* Colours are xterm's 256. */
#define DEFAULT_PAPER 0
#define DEFAULT_INK 7

union cell {
    struct {
        uint16_t glyph;
        uint8_t ink, paper;
    };
    uint32_t bits;
};

struct grid {
    uint32_t columns, rows;
    uint32_t cursor_column, cursor_row;
    bool cursor_hidden;
    uint32_t history; /* how many lines there are above row 0 */
};

extern struct grid grid;

/* False if there is no memory. */
bool grid_init(uint32_t columns, uint32_t rows);

/* Negative rows are history. */
union cell *grid_row(int32_t row);

void grid_erase(uint32_t row, uint32_t first_column, uint32_t end_column, uint8_t paper);

/* Both move the rows [top, end) by one. The row that goes off the top becomes history. */
void grid_scroll_up(uint32_t top, uint32_t end);
void grid_scroll_down(uint32_t top, uint32_t end);

/* xterm's alternate screen: a blank one for a live view, and then the old text again. */
void grid_use_alternate(bool wanted);

/* ---- terminal.c: puts the console's output on the grid as an xterm would ---- */

/* After grid_init. */
void terminal_init(void);

void terminal_write(const char *bytes, size_t count);

/* ---- screen.c: draws the grid on the framebuffer ---- */

/* Makes a grid that fills the screen, or has `max_columns` if that is fewer.
 * False if there is no screen. */
bool screen_init(uint32_t max_columns);

/* Shows the grid as it was `lines_back` lines ago, drawing only the cells that differ. */
void screen_draw(uint32_t lines_back);

#endif
