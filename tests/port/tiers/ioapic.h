#ifndef SECOND_IOAPIC_H
#define SECOND_IOAPIC_H

#include <stdint.h>

#define IOAPIC 0xFEC00000U

enum {
    PAGE_TABLES = 0x2000,
    SPARE_PAGE = 0x4000,
    WRITABLE = 0x03,
    HUGE_AND_UNCACHED = 0x90
};

static inline void map_ioapic(void)
{
    volatile uint64_t *directory = (uint64_t *)SPARE_PAGE;
    for (int entry = 0; entry < 512; entry++)
        directory[entry] = 0;
    directory[IOAPIC >> 21 & 511] = IOAPIC | HUGE_AND_UNCACHED | WRITABLE;
    ((volatile uint64_t *)PAGE_TABLES)[IOAPIC >> 30] = SPARE_PAGE | WRITABLE;
}

#endif
