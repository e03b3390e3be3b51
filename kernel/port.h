/* This kernel as the profiler's host. */
#ifndef KERNEL_PORT_H
#define KERNEL_PORT_H

#include <stddef.h>

/* Attaches the library and names the kernel's code. The CPUs must have been counted.
 * Returns 0, or the memory that the machine would need for full sample arrays. */
size_t port_init(void);

#endif
