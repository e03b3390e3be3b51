/* GRUB's Multiboot2 information. The memory that it lies in or points to is never reused. */
#ifndef KERNEL_DRIVERS_MULTIBOOT_H
#define KERNEL_DRIVERS_MULTIBOOT_H

#include <stdint.h>

enum multiboot_tag_type {
    TAG_END = 0,
    TAG_MODULE = 3,
    TAG_MEMORY_MAP = 6,
    TAG_FRAMEBUFFER = 8,
    TAG_ELF_SECTIONS = 9,
    TAG_ACPI_OLD = 14,
    TAG_ACPI_NEW = 15
};

struct multiboot_tag {
    uint32_t type, size;
};

struct multiboot_module {
    struct multiboot_tag tag;
    uint32_t start, end;
    char name[];
};

#define FRAMEBUFFER_RGB 1

struct multiboot_framebuffer {
    struct multiboot_tag tag;
    uint64_t address;
    uint32_t pitch, width, height;
    uint8_t bits_per_pixel, kind;
    uint16_t reserved;
    struct {
        uint8_t shift, bits;
    } channels[3]; /* red, green and blue */
};

/* Also gives the free memory to the page allocator. Returns a free page below 1 MiB, or 0. */
uint64_t multiboot_init(uint64_t physical);

const void *multiboot_info(void);

/* The next tag of this type after `previous`, or the first for NULL. NULL if there is none. */
const void *multiboot_find(enum multiboot_tag_type type, const void *previous);

/* NULL if the machine has no ACPI. */
const void *multiboot_acpi_root(void);

#endif
