/* What the kernel and the launcher tell each other, apart from the console's text. */
#ifndef KERNEL_DRIVERS_LAUNCHER_H
#define KERNEL_DRIVERS_LAUNCHER_H

#include <stdbool.h>
#include <stdint.h>

/* From the fw_cfg file opt/tickprof-settings. */
struct launcher_settings {
    _Atomic uint32_t columns, rows; /* of the serial terminal, which may be resized */
    bool color, interactive;
};

extern struct launcher_settings launcher_settings;

void launcher_read_settings(void);

/* Takes each byte from COM1, and returns those that are keys, up to two. The others are new
 * settings, which come between the bytes FF FA and a zero. One caller at a time, in any context. */
uint32_t launcher_filter_input(uint8_t byte, uint8_t keys[2]);

/* Writes the line "EVENT NUMBER" to QEMU's debug console, as in launcher_report("module", 134). */
void launcher_report(const char *event, int64_t number);

/* Takes no lock. */
void launcher_report_panic(void);

#endif
