/* The local APIC in its memory-mapped mode, and the IOAPIC. */
#include "kernel/drivers/apic.h"

#include "kernel/cpu/clock.h"
#include "kernel/cpu/interrupt.h"
#include "kernel/cpu/panic.h"
#include "kernel/cpu/x86.h"
#include "kernel/drivers/acpi.h"
#include "kernel/memory/pages.h"
#include "kernel/memory/paging.h"
#include "profiler/base/numbers.h"

#include <cpuid.h>

#define MSR_APIC_BASE 0x1B
#define MSR_XAPIC_STATUS 0xBD
#define MSR_CAPABILITIES 0x10A
#define CPUID_HAS_CAPABILITIES (1U << 29)
#define HAS_XAPIC_STATUS (1U << 21)
#define XAPIC_DISABLED 1U
#define X2APIC_MODE 0x400U
#define GLOBAL_ENABLE 0x800U
#define SOFTWARE_ENABLE 0x100U
#define SEND_PENDING 0x1000U
#define ASSERT 0x4000U
#define MASKED 0x10000U
#define PERIODIC 0x20000U
#define TO_ALL_OTHERS 0xC0000U
#define DIVIDE_BY_1 0xB
#define DESTINATION_SHIFT 24
#define CALIBRATION_NS ((uint64_t)10 * NS_PER_MS)

enum local_register {
    ID = 0x20 / 4,
    PRIORITY = 0x80 / 4,
    END_OF_INTERRUPT = 0xB0 / 4,
    SPURIOUS = 0xF0 / 4,
    COMMAND = 0x300 / 4,
    DESTINATION = 0x310 / 4,
    TIMER = 0x320 / 4,
    LINE_0 = 0x350 / 4,
    TIMER_START = 0x380 / 4,
    TIMER_NOW = 0x390 / 4,
    TIMER_DIVIDER = 0x3E0 / 4
};

enum {
    IOAPIC_SELECT = 0,
    IOAPIC_WINDOW = 4,
    IOAPIC_FIRST_PIN = 0x10
};

static volatile uint32_t *local, *ioapic;
static uint64_t timer_hz;

/* One may be pending though it is masked, so its vectors also move away from the exceptions. */
static void mask_8259(void)
{
    static const uint8_t steps[][2] = {{0x20, 0x11}, {0x21, 0xF8}, {0x21, 4},    {0x21, 1},
                                       {0x21, 0xFF}, {0xA0, 0x11}, {0xA1, 0xF8}, {0xA1, 2},
                                       {0xA1, 1},    {0xA1, 0xFF}};

    for (size_t step = 0; step < PROF_COUNT_OF(steps); step++)
        out8(steps[step][0], steps[step][1]);
}

struct timer_reading {
    uint64_t cycles;
    uint32_t count;
};

/* The quickest of several, since the host may pause this CPU between the two clocks. */
static struct timer_reading read_timer(void)
{
    struct timer_reading best = {0};
    uint64_t shortest = UINT64_MAX;

    for (int try = 0; try < 8; try++) {
        uint64_t before = read_tsc();
        uint32_t count = local[TIMER_NOW];
        uint64_t length = read_tsc() - before;
        if (length < shortest) {
            shortest = length;
            best = (struct timer_reading){before + length / 2, count};
        }
    }
    return best;
}

static void calibrate_timer(void)
{
    local[TIMER] = MASKED | PERIODIC | VECTOR_TIMER;
    local[TIMER_START] = UINT32_MAX;
    struct timer_reading first = read_timer();
    clock_spin_ns(CALIBRATION_NS);
    struct timer_reading last = read_timer();
    timer_hz = prof_scale(first.count - last.count, clock_hz(), last.cycles - first.cycles);
}

void apic_init(void)
{
    mask_8259();
    local = paging_map_physical(read_msr(MSR_APIC_BASE) & -PAGE_SIZE, PAGE_SIZE);
    ioapic = paging_map_physical(acpi.ioapic_address, PAGE_SIZE);
    apic_enable();
    calibrate_timer();
}

static bool is_x2apic_locked(void)
{
    uint32_t eax, ebx, ecx, edx;

    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (edx & CPUID_HAS_CAPABILITIES) &&
           (read_msr(MSR_CAPABILITIES) & HAS_XAPIC_STATUS) &&
           (read_msr(MSR_XAPIC_STATUS) & XAPIC_DISABLED);
}

/* Firmware may leave x2APIC on. To return to xAPIC mode, the APIC must be turned off first. */
static void leave_x2apic_mode(void)
{
    uint64_t base = read_msr(MSR_APIC_BASE);

    if (!(base & X2APIC_MODE))
        return;
    if (is_x2apic_locked())
        refuse_machine("xAPIC mode; turn x2APIC off in the firmware's setup");
    write_msr(MSR_APIC_BASE, base & ~(uint64_t)(X2APIC_MODE | GLOBAL_ENABLE));
    write_msr(MSR_APIC_BASE, base & ~(uint64_t)X2APIC_MODE);
}

void apic_enable(void)
{
    leave_x2apic_mode();
    local[SPURIOUS] = SOFTWARE_ENABLE | VECTOR_SPURIOUS;
    local[PRIORITY] = 0;
    local[LINE_0] = MASKED;
    local[TIMER_DIVIDER] = DIVIDE_BY_1;
}

uint32_t apic_own_id(void)
{
    return local[ID] >> DESTINATION_SHIFT;
}

void apic_start_timer(uint32_t hz)
{
    local[TIMER] = PERIODIC | VECTOR_TIMER;
    local[TIMER_START] = (uint32_t)(timer_hz / hz);
}

void apic_end_interrupt(void)
{
    local[END_OF_INTERRUPT] = 0;
}

void apic_send(uint32_t apic_id, uint32_t command)
{
    uint64_t flags = interrupts_off();
    uint32_t interrupted_destination = local[DESTINATION]; /* this may be an NMI inside a send */

    local[DESTINATION] = apic_id << DESTINATION_SHIFT;
    local[COMMAND] = ASSERT | command | (apic_id == APIC_ALL_OTHERS ? TO_ALL_OTHERS : 0);
    while (local[COMMAND] & SEND_PENDING)
        spin_hint();
    local[DESTINATION] = interrupted_destination;
    interrupts_restore(flags);
}

volatile void *ioapic_registers(void)
{
    return ioapic;
}

void ioapic_route_as_nmi(uint32_t irq)
{
    uint32_t entry = IOAPIC_FIRST_PIN + 2 * acpi.pins[irq];

    ioapic[IOAPIC_SELECT] = entry + 1;
    ioapic[IOAPIC_WINDOW] = apic_own_id() << DESTINATION_SHIFT;
    ioapic[IOAPIC_SELECT] = entry;
    ioapic[IOAPIC_WINDOW] = APIC_NMI;
}
