/* The one console: COM1 and the screen for output, COM1 and the keyboard for input.
 * For formatted output use prof_print, which ends up here. */
#ifndef KERNEL_CONSOLE_CONSOLE_H
#define KERNEL_CONSOLE_CONSOLE_H

#include <stddef.h>
#include <stdint.h>

/* Finds the screen. Until then output goes to COM1 alone. */
void console_init(void);

/* Starts the thread that keeps the screen up to date. */
void console_start_drawing(void);

/* Writes are whole: those of two tasks never mix. Lines end in "\n". It takes a mutex, so it is
 * not for interrupt handlers, and `bytes` must not be a module's pointer. */
void console_write(const char *bytes, size_t count);

/* The same, to the serial port alone. */
void console_write_serial(const char *bytes, size_t count);

/* Ends the line, unless the last write did. */
void console_start_line(void);

/* Draws what is still to be drawn, so that the cost does not fall into the next measurement. */
void console_flush(void);

/* Moves the screen's view back by this many pages, or to the newest text for 0. Any context. */
void console_scroll(int pages);

void console_size(uint32_t *columns, uint32_t *rows);

#endif
