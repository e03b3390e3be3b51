/* Shares the library's PIT driver. The RTC cannot be the kernel's own source of NMIs: KVM holds its
 * next interrupt back until the last one's EOI, and an NMI has none. */
#include "kernel/drivers/pit.h"

#include "kernel/cpu/x86.h"
#include "kernel/drivers/acpi.h"
#include "kernel/drivers/apic.h"

#include <stdatomic.h>

#define PIT_IRQ 0
#define BORROWED_HZ 1000

enum owner {
    NOBODY,
    KERNEL,
    PROFILER,
    CHANGING /* whoever swaps this in may use the driver */
};

static const struct prof_timer *driver;
static _Atomic enum owner owner;
static bool was_stopped;

/* It can only be waiting for the NMI handler of another CPU. */
static enum owner begin_change(void)
{
    enum owner previous;

    while ((previous = atomic_exchange(&owner, CHANGING)) == CHANGING)
        spin_hint();
    return previous;
}

static void start_for_profiler(uint32_t hz)
{
    if (begin_change() == KERNEL)
        driver->stop();
    driver->start(hz);
    owner = PROFILER;
}

static void stop_for_profiler(void)
{
    begin_change();
    driver->stop();
    owner = NOBODY;
    was_stopped = true;
}

const struct prof_timer *pit_init(void)
{
    static struct prof_timer timer;

    driver = prof_pit_timer(ioapic_registers(), acpi.pins[PIT_IRQ]);
    timer = *driver; /* clock_calibrate has seen that there is one */
    timer.start = start_for_profiler;
    timer.stop = stop_for_profiler;
    return &timer;
}

/* It never waits. If the profiler is starting, ticks will come; if it is stopping, port.c sends an
 * NMI afterwards. */
void pit_keep_ticking(bool wanted)
{
    enum owner previous = wanted ? NOBODY : KERNEL;

    if (owner != previous || !atomic_compare_exchange_strong(&owner, &previous, CHANGING))
        return;
    if (wanted)
        driver->start(BORROWED_HZ);
    else
        driver->stop();
    owner = wanted ? KERNEL : NOBODY;
}

bool pit_was_stopped(void)
{
    bool answer = was_stopped;

    was_stopped = false;
    return answer;
}
