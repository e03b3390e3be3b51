/* Reads the MADT, the FADT and the one object of the DSDT that powering off needs. */
#include "kernel/drivers/acpi.h"

#include "kernel/cpu/x86.h"
#include "kernel/memory/bytes.h"
#include "kernel/memory/paging.h"

#define USUAL_IOAPIC_ADDRESS 0xFEC00000U
#define USUAL_PIT_PIN 2
#define MADT_ENTRIES_OFFSET 44
#define CPU_ENABLED 1U
#define AML_PACKAGE 0x12
#define AML_BYTE_PREFIX 0x0A
#define SHORTEST_S5 8 /* the name, the package's opcode, length and count, and a value */
#define SLEEP_TYPE_SHIFT 10
#define SLEEP_ENABLE 0x2000U

struct __attribute__((packed)) root_pointer {
    uint8_t identity[15], revision;
    uint32_t rsdt, length;
    uint64_t xsdt;
};

struct __attribute__((packed)) table {
    char signature[4];
    uint32_t length;
    uint8_t identity[28];
};

struct __attribute__((packed)) fadt {
    struct table header;
    uint32_t facs, dsdt;
    uint8_t before_control[20];
    uint32_t pm1a_control;
};

enum madt_kind {
    MADT_CPU,
    MADT_IOAPIC,
    MADT_OVERRIDE
};

struct __attribute__((packed)) madt_entry {
    uint8_t kind, length, first_byte;
    uint8_t id;          /* a CPU's APIC id, or an override's IRQ */
    uint32_t value;      /* a CPU's flags, an IOAPIC's address, or an override's pin */
    uint32_t first_line; /* an IOAPIC's */
};

struct acpi acpi;
static uint16_t power_port, power_off_value;

static const struct table *map_table(uint64_t physical)
{
    const struct table *table = paging_map_physical(physical, sizeof(*table));

    return paging_map_physical(physical, table->length);
}

static void read_madt(const struct table *table)
{
    for (uint32_t offset = MADT_ENTRIES_OFFSET; offset + 2 <= table->length;) {
        const struct madt_entry *entry = (const void *)((const uint8_t *)table + offset);
        if (entry->length < 2)
            return;
        if (entry->kind == MADT_CPU && (entry->value & CPU_ENABLED) &&
            acpi.cpu_count < PROF_COUNT_OF(acpi.apic_ids))
            acpi.apic_ids[acpi.cpu_count++] = entry->id;
        if (entry->kind == MADT_IOAPIC && entry->first_line == 0)
            acpi.ioapic_address = entry->value;
        if (entry->kind == MADT_OVERRIDE && entry->id < ISA_IRQ_COUNT)
            acpi.pins[entry->id] = entry->value;
        offset += entry->length;
    }
}

/* _S5_ is a package of constants in every known DSDT, so no interpreter is needed. */
static void read_fadt(const struct fadt *fadt)
{
    if (!fadt->dsdt)
        return;
    const struct table *dsdt = map_table(fadt->dsdt);
    const uint8_t *code = (const uint8_t *)dsdt;

    for (uint32_t at = sizeof(*dsdt); at + SHORTEST_S5 <= dsdt->length; at++) {
        if (code[at + 4] != AML_PACKAGE || memcmp(code + at, "_S5_", 4) != 0)
            continue;
        const uint8_t *first = code + at + 7 + (code[at + 5] >> 6); /* past length and count */
        uint32_t type = first[0] == AML_BYTE_PREFIX ? first[1] : first[0];
        power_port = (uint16_t)fadt->pm1a_control;
        power_off_value = (uint16_t)(type << SLEEP_TYPE_SHIFT | SLEEP_ENABLE);
        return;
    }
}

void acpi_init(const void *root_pointer)
{
    const struct root_pointer *pointer = root_pointer;

    acpi.ioapic_address = USUAL_IOAPIC_ADDRESS;
    for (uint32_t irq = 0; irq < ISA_IRQ_COUNT; irq++)
        acpi.pins[irq] = irq ? irq : USUAL_PIT_PIN;
    if (!pointer)
        return;

    size_t width = pointer->rsdt ? 4 : 8;
    const struct table *root = map_table(pointer->rsdt ? pointer->rsdt : pointer->xsdt);
    for (size_t offset = sizeof(*root); offset + width <= root->length; offset += width) {
        uint64_t physical = 0;
        memcpy(&physical, (const uint8_t *)root + offset, width);
        const struct table *table = map_table(physical);
        if (memcmp(table->signature, "APIC", 4) == 0)
            read_madt(table);
        if (memcmp(table->signature, "FACP", 4) == 0)
            read_fadt((const struct fadt *)table);
    }
}

void acpi_power_off(void)
{
    if (power_port)
        out16(power_port, power_off_value);
}
