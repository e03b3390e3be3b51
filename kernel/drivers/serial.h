/* COM1. On a machine without one, output vanishes and no input comes. */
#ifndef KERNEL_DRIVERS_SERIAL_H
#define KERNEL_DRIVERS_SERIAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SERIAL_IRQ 4

void serial_init(void);
bool serial_exists(void);

/* Turns "\n" into "\r\n". One caller at a time. */
void serial_write(const char *bytes, size_t count);

/* Waits until the last byte has left. */
void serial_drain(void);

/* False if no byte is waiting. One caller at a time, in any context. */
bool serial_read(uint8_t *byte);

#endif
