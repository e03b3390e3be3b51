/* Finds the memory that QEMU's counter plugin shares with us, among the PCI devices. */
#ifndef KERNEL_DRIVERS_IVSHMEM_H
#define KERNEL_DRIVERS_IVSHMEM_H

#include "profiler/include/tickprof_port.h"

/* NULL if there is none. Call it only while booting. */
const struct prof_counter_source *ivshmem_find_counters(void);

#endif
