/* A PS/2 keyboard with the US layout, which types what a VT100 would send. */
#ifndef KERNEL_DRIVERS_KEYBOARD_H
#define KERNEL_DRIVERS_KEYBOARD_H

#include <stdbool.h>

#define KEYBOARD_IRQ 1

struct key {
    char text[8]; /* ended by a zero; empty for a release, Shift and the like */
    int pages;    /* 1 for Shift+PgUp, -1 for Shift+PgDn */
};

void keyboard_init(void);

/* False if nothing is waiting. One caller at a time, in any context. */
bool keyboard_read(struct key *key);

#endif
