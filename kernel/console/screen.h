/* Draws the grid on the framebuffer. Every call needs the console's mutex. */
#ifndef KERNEL_CONSOLE_SCREEN_H
#define KERNEL_CONSOLE_SCREEN_H

#include <stdbool.h>
#include <stdint.h>

/* Makes a grid that fills the screen, or has `max_columns` if that is fewer.
 * False if there is no screen. */
bool screen_init(uint32_t max_columns);

/* Shows the grid as it was `lines_back` lines ago, drawing only the cells that differ. */
void screen_draw(uint32_t lines_back);

#endif
