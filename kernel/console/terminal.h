/* Puts the console's output on the grid as an xterm would. It needs the console's mutex. */
#ifndef KERNEL_CONSOLE_TERMINAL_H
#define KERNEL_CONSOLE_TERMINAL_H

#include <stddef.h>

/* After grid_init. */
void terminal_init(void);

void terminal_write(const char *bytes, size_t count);

#endif
