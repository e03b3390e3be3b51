/* The one console: COM1 and the screen for output, COM1 and the keyboard for input.
 * For formatted output use prof_print, which ends up here. */
#ifndef KERNEL_CONSOLE_CONSOLE_H
#define KERNEL_CONSOLE_CONSOLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Writes are whole: those of two tasks never mix. Lines end in "\n". It takes a mutex, so it is
 * not for interrupt handlers, and `bytes` must not be a module's pointer. */
void console_write(const char *bytes, size_t count);

/* The same, to the serial port alone. */
void console_write_serial(const char *bytes, size_t count);

/* Ends the line, unless the last write did. */
void console_start_line(void);

/* Draws what is still to be drawn, so that the cost does not fall into the next measurement. */
void console_flush(void);

void console_size(uint32_t *columns, uint32_t *rows);

#endif
