/* The screen's font: Spleen, and the block elements that bars are made of. */
#ifndef KERNEL_CONSOLE_FONT_H
#define KERNEL_CONSOLE_FONT_H

#include <stdbool.h>
#include <stdint.h>

#define FONT_WIDTH 12
#define FONT_HEIGHT 24
#define GLYPH_BLANK 0

/* False if the embedded file is not a PSF2 font of this size. */
bool font_init(void);

/* A question mark for a character that the font lacks. */
uint16_t font_glyph(uint32_t character);

/* FONT_HEIGHT rows, each with its leftmost pixel in bit FONT_WIDTH - 1. */
const uint16_t *font_rows(uint16_t glyph);

#endif
