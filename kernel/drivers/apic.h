/* The interrupt controllers: each CPU's local APIC with its timer, and the IOAPIC. */
#ifndef KERNEL_DRIVERS_APIC_H
#define KERNEL_DRIVERS_APIC_H

#include <stdint.h>

/* In place of an APIC id. */
#define APIC_ALL_OTHERS 0xFFU

/* Once, after acpi_init and clock_calibrate. It masks the 8259 and enables this CPU's APIC. */
void apic_init(void);

/* On each other CPU. */
void apic_enable(void);

uint32_t apic_own_id(void);
void apic_start_timer(uint32_t hz);
void apic_end_interrupt(void);

/* `command` is a vector, or one of these; a startup adds the number of its page. Any context. */
#define APIC_NMI 0x400U
#define APIC_INIT 0x500U
#define APIC_STARTUP 0x600U
void apic_send(uint32_t apic_id, uint32_t command);

volatile void *ioapic_registers(void);

/* Makes an ISA IRQ an NMI on the calling CPU. Only while booting, since the profiler's timer has
 * the IOAPIC from then on. */
void ioapic_route_as_nmi(uint32_t irq);

#endif
