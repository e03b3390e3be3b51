/* The parts of the kernel's own image, from kernel.ld. */
#ifndef KERNEL_BOOT_IMAGE_H
#define KERNEL_BOOT_IMAGE_H

#include <stdint.h>

extern const uint8_t kernel_start[], library_text_start[], library_text_end[], kernel_text_end[];
extern const uint8_t kernel_data_start[], kernel_end[];
extern const uint8_t libc_text_start[], libc_text_end[], bytes_text_start[], bytes_text_end[];
extern const uint8_t probe_text_start[], probe_text_end[];

#endif
