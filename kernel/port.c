/* Everything that the library asks of a kernel, but for the tick (entry.asm) and the task switches
 * (scheduler.c). */
#include "kernel/port.h"

#include "kernel/boot/multiboot.h"
#include "kernel/console/console.h"
#include "kernel/console/input.h"
#include "kernel/console/line_buffer.h"
#include "kernel/cpu/clock.h"
#include "kernel/cpu/cpu.h"
#include "kernel/cpu/interrupt.h"
#include "kernel/cpu/panic.h"
#include "kernel/drivers/acpi.h"
#include "kernel/drivers/apic.h"
#include "kernel/drivers/ivshmem.h"
#include "kernel/drivers/launcher.h"
#include "kernel/memory/pages.h"
#include "kernel/probe/probe.h"
#include "kernel/task/lock.h"
#include "kernel/task/periodic.h"
#include "profiler/core/numbers.h"
#include "profiler/core/print.h"

#define ADDRESSES_PER_CPU 0x100000
#define MEMORY_FOR_MODULES (32 * MIB)
#define ADVICE_STEP (64 * MIB)
#define PIT_IRQ 0

static struct mutex library_mutex; /* guards the next two as well */
static struct line_buffer report_line;
static bool timer_has_stopped;

static const struct prof_timer *pit;
static struct prof_timer timer;
static _Atomic bool sampling;
static size_t advised_memory; /* 0 if there is enough */

static void start_timer(uint32_t hz)
{
    sampling = true;
    pit->start(hz);
}

static void stop_timer(void)
{
    pit->stop();
    timer_has_stopped = true;
    sampling = false;
}

bool port_is_sampling(void)
{
    return sampling;
}

static void lock_library(void)
{
    /* A measurement may be about to start, and earlier output must not be drawn during it. */
    if (!sampling)
        console_flush();
    mutex_lock(&library_mutex);
}

static void unlock_library(void)
{
    line_buffer_flush(&report_line);
    /* Not before the gates have closed, or its NMI could become a sample. */
    if (timer_has_stopped && !sampling)
        nmi_attend_soon();
    timer_has_stopped = false;
    mutex_unlock(&library_mutex);
}

static void write_text(const char *bytes, size_t count)
{
    if (library_mutex.owner == thread_current())
        line_buffer_write(&report_line, bytes, count);
    else
        console_write(bytes, count);
}

static void sleep_ms(uint32_t ms)
{
    thread_sleep_ns((uint64_t)ms * NS_PER_MS);
}

static bool cancel_by_any_key(bool on)
{
    return launcher_settings.interactive && input_is_ours() && input_cancel_by_any_key(on);
}

static bool start_periodic(const char *task_name, void (*callback)(void), uint32_t ms)
{
    return launcher_settings.interactive && periodic_start(task_name, callback, ms);
}

static uint32_t current_cpu(void)
{
    return this_cpu()->index;
}

/* Reports work in what the arrays leave of the block, so it also gets a share of what is spare. */
static size_t choose_block_size(void)
{
    size_t needed = prof_memory_needed(cpu_count, ADDRESSES_PER_CPU);
    size_t free = pages_free_count() * PAGE_SIZE;
    size_t most =
        prof_min(free - prof_min(MEMORY_FOR_MODULES, free / 2), pages_longest_run() * PAGE_SIZE);

    if (most >= needed)
        return needed + prof_min((most - needed) / 4, 2 * needed);
    size_t used = pages_total_count() * PAGE_SIZE - free;
    advised_memory = ((used + needed + MEMORY_FOR_MODULES) / ADVICE_STEP + 2) * ADVICE_STEP;
    return most;
}

static const struct prof_counter_source *find_counters(void)
{
    const struct prof_counter_source *simulated = ivshmem_find_counters();
    return simulated ? simulated : prof_hardware_counters();
}

void port_init(void)
{
    const struct prof_counter_source *counters = find_counters();
    size_t size = choose_block_size();

    pit = prof_pit_timer(ioapic_registers(), acpi.pins[PIT_IRQ]);
    timer = *pit; /* clock_calibrate has seen that there is one */
    timer.start = start_timer;
    timer.stop = stop_timer;

    const struct prof_port port = {
        .memory = pages_allocate(pages_for(size)),
        .memory_size = size,
        .write = write_text,
        .cpu_count = cpu_count,
        .current_cpu = current_cpu,
        .tsc_hz = clock_hz(),
        .timer = &timer,
        .counters = counters,
        .max_addresses = ADDRESSES_PER_CPU,
        .color = launcher_settings.color,
        .console_size = console_size,
        .write_export = console_write_serial,
        .cancelled = thread_cancelled,
        .sleep = sleep_ms,
        .cancel_by_any_key = cancel_by_any_key,
        .start_periodic = start_periodic,
        .stop_periodic = periodic_stop,
        .lock = lock_library,
        .unlock = unlock_library,
        .cpu_number_at_gs = offsetof(struct cpu, index),
        .sections = &probe_hooks,
    };
    if (prof_init(&port) != PROF_OK)
        panic("there is no memory for the profiler; give QEMU -m 128");
    prof_load_multiboot2(multiboot_info(), DIRECT_MAP);
}

void port_print_memory_note(void)
{
    if (advised_memory)
        prof_note("Memory is too small for every CPU's full array; QEMU's -m %zu would do",
                  advised_memory / MIB);
}
