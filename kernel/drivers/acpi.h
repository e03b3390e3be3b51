/* What ACPI's tables say: the CPUs, the IOAPIC's address and pins, and how to power off. */
#ifndef KERNEL_DRIVERS_ACPI_H
#define KERNEL_DRIVERS_ACPI_H

#include <stdint.h>

#define ISA_IRQ_COUNT 16

struct acpi {
    uint32_t cpu_count;
    uint8_t apic_ids[255];
    uint64_t ioapic_address;
    uint32_t pins[ISA_IRQ_COUNT]; /* of the IOAPIC, for each IRQ */
};

extern struct acpi acpi;

/* Without a root pointer, it assumes one CPU and a PC's usual IOAPIC. */
void acpi_init(const void *root_pointer);

/* Returns if the tables do not say how, or the power is not yet off. */
void acpi_power_off(void);

#endif
