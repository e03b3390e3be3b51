/* This kernel as the profiler's host. */
#ifndef KERNEL_PORT_H
#define KERNEL_PORT_H

#include <stdbool.h>

/* Attaches the library and names the kernel's code. The CPUs must have been counted. */
void port_init(void);

bool port_is_sampling(void);

/* Says so if the sample arrays are smaller than they should be. */
void port_print_memory_note(void);

#endif
