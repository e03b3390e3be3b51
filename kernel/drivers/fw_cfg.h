/* QEMU's fw_cfg device, which hands over files from the host. Use it only while booting. */
#ifndef KERNEL_DRIVERS_FW_CFG_H
#define KERNEL_DRIVERS_FW_CFG_H

#include <stdbool.h>
#include <stdint.h>

struct fw_cfg_file {
    uint32_t size;
    uint16_t key, reserved;
    char name[56];
};

/* Files are numbered from 0. False after the last, or if there is no such device. */
bool fw_cfg_describe(uint32_t index, struct fw_cfg_file *file);

bool fw_cfg_find(const char *name, struct fw_cfg_file *file);

/* Reads the first `size` bytes into the kernel's image or into pages of pages_allocate. */
void fw_cfg_read(const struct fw_cfg_file *file, void *to, uint32_t size);

/* Reads the bytes after those. Past the end they are zeros. */
void fw_cfg_read_on(void *to, uint32_t size);

#endif
