/* The parts of the kernel's own image, from kernel.ld. */
#ifndef KERNEL_MEMORY_IMAGE_H
#define KERNEL_MEMORY_IMAGE_H

#include <stdbool.h>
#include <stdint.h>

extern const uint8_t kernel_start[], library_text_start[], library_text_end[], kernel_text_end[];
extern const uint8_t kernel_data_start[], kernel_end[];
extern const uint8_t libc_text_start[], libc_text_end[], bytes_text_start[], bytes_text_end[];
extern const uint8_t probe_text_start[], probe_text_end[];

static inline bool is_between(uint64_t address, const uint8_t *start, const uint8_t *end)
{
    return address >= (uint64_t)start && address < (uint64_t)end;
}

static inline bool is_kernel_code(uint64_t address)
{
    return is_between(address, kernel_start, kernel_text_end);
}

static inline bool is_library_code(uint64_t address)
{
    return is_between(address, library_text_start, library_text_end);
}

#endif
