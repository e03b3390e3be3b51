/* The linear framebuffer that GRUB set up. */
#ifndef KERNEL_DRIVERS_FRAMEBUFFER_H
#define KERNEL_DRIVERS_FRAMEBUFFER_H

#include <stdbool.h>
#include <stdint.h>

#define STRIP_WIDTH 12

/* False if there is no screen that can be drawn on. */
bool framebuffer_init(uint32_t *width, uint32_t *height);

/* The pixel for 0xRRGGBB. */
uint32_t framebuffer_pixel(uint32_t color);

void framebuffer_fill(uint32_t pixel);

/* Draws `height` rows of STRIP_WIDTH pixels, from the low bits of `rows`, highest bit first.
 * If `old_rows` is given, it says what is there in the same colours, and equal rows are skipped. */
struct strip {
    uint32_t x, y, height;
    uint32_t ink, paper;
    const uint16_t *rows, *old_rows;
};

void framebuffer_draw(const struct strip *strip);

#endif
