/* The colours that text is written in, and the SGR sequence that sets them. */
#ifndef KERNEL_CONSOLE_PEN_H
#define KERNEL_CONSOLE_PEN_H

#include "kernel/console/grid.h"

struct pen {
    uint8_t ink, paper;
    uint8_t weight; /* the number that last set it */
    bool reverse;
};

#define PLAIN_PEN ((struct pen){.ink = DEFAULT_INK, .paper = DEFAULT_PAPER})

/* Applies the numbers of ESC [ ... m. */
void pen_select(struct pen *pen, const uint32_t *numbers, uint32_t count);

/* A blank cell in the pen's colours. */
union cell pen_cell(const struct pen *pen);

/* One of the 256 colours as 0xRRGGBB. */
uint32_t pen_color(uint8_t index);

#endif
