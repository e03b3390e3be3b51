/* Memory that `tickprof run` shares with our kernel, as an ivshmem device. Exports go through it in
 * place of the serial port, which costs the host a system call for each byte. */
#ifndef PROF_BASE_EXPORT_RING_H
#define PROF_BASE_EXPORT_RING_H

#include <stdint.h>

#define PROF_EXPORT_RING_MAGIC 0x31474E4952504B54U /* "TKPRING1" */
#define PROF_EXPORT_RING_SIZE (256U << 10)

struct prof_export_ring {
    uint64_t magic;
    _Atomic uint64_t written, read; /* all bytes so far, by the kernel and by the launcher */
    char bytes[PROF_EXPORT_RING_SIZE - 3 * sizeof(uint64_t)];
};

#endif
