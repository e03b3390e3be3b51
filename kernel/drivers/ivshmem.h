/* The memory that QEMU's counter plugin and the launcher share with us, as PCI devices. */
#ifndef KERNEL_DRIVERS_IVSHMEM_H
#define KERNEL_DRIVERS_IVSHMEM_H

#include "profiler/include/tickprof_port.h"

/* Call these two only while booting. NULL or false if there is none. */
const struct prof_counter_source *ivshmem_find_counters(void);
bool ivshmem_find_export_ring(void);

/* At most a line at a time, under the library's lock. It waits while the ring is full. */
void ivshmem_write_export(const char *bytes, size_t count);

#endif
