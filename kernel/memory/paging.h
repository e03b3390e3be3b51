/* The one address space. The kernel runs where it is linked, at 1 MiB; page 0 is not mapped.
 *
 * No CPU is interrupted to flush its TLB, since a module may keep interrupts off for ever.
 * Instead a CPU flushes, if anything was unmapped, whenever it takes a lock or switches tasks,
 * and it cannot learn of a new mapping in any other way. */
#ifndef KERNEL_MEMORY_PAGING_H
#define KERNEL_MEMORY_PAGING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Addresses that the module loader hands out as it likes. */
#define MODULE_AREA_START 0x10000000U
#define MODULE_AREA_END 0x7F000000U

enum page_access {
    PAGE_READ = 0,
    PAGE_WRITE = 1,
    PAGE_EXECUTE = 2
};

/* Replaces the boot code's map of the first 4 GiB with one of the kernel's image alone. */
void paging_protect_kernel(void);

/* Maps fresh pages, writable and not zeroed, over an unmapped range. Both arguments are whole
 * pages. False, with nothing mapped, if there is no memory. */
bool paging_map(uint64_t address, size_t size);

/* `access` is a sum of enum page_access. */
void paging_protect(uint64_t address, size_t size, unsigned access);

/* Frees the pages of the range that are mapped, and the page tables that this leaves empty. */
void paging_unmap(uint64_t address, size_t size);

/* A writable alias of a mapped byte, good to the end of its page. NULL if it is not mapped. */
void *paging_alias(uint64_t address);

/* Makes a device's or the firmware's memory reachable. Call it only while booting. */
void *paging_map_physical(uint64_t physical, size_t size);

/* Flushes this CPU's TLB if it may be stale. Interrupts must be off. */
void paging_sync_tlb(void);

#endif
