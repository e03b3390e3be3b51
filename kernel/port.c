/* Everything that the library asks of a kernel, except the tick (entry.asm), switches and waits
 * (scheduler.c), locks (lock.c) and allocations (malloc.c). */
#include "kernel/port.h"

#include "kernel/console/console.h"
#include "kernel/console/input.h"
#include "kernel/cpu/clock.h"
#include "kernel/cpu/panic.h"
#include "kernel/drivers/ivshmem.h"
#include "kernel/drivers/launcher.h"
#include "kernel/drivers/multiboot.h"
#include "kernel/drivers/pit.h"
#include "kernel/memory/bytes.h"
#include "kernel/memory/pages.h"
#include "kernel/probe/probe.h"
#include "kernel/task/lock.h"
#include "kernel/task/periodic.h"
#include "kernel/task/thread.h"
#include "profiler/base/numbers.h"
#include "profiler/base/port.h"

#define ADDRESSES_PER_CPU 0x100000
#define MEMORY_FOR_MODULES (32 * MIB)
#define ADVICE_STEP (64 * MIB)

PROF_RESERVE_TABLES(1024 * 1024);

static struct mutex library_mutex = MUTEX("profiler"); /* guards the next four as well */
static char line[1024];
static size_t line_length;
static uint32_t report_columns, report_rows;

static size_t advised_memory; /* 0 if there is enough */

static void flush_line(void)
{
    if (line_length)
        console_write(line, line_length);
    line_length = 0;
}

static void lock_library(void)
{
    /* A measurement may be about to start, and earlier output must not be drawn during it. */
    if (!prof_is_sampling())
        console_flush();
    mutex_lock(&library_mutex);
    console_size(&report_columns, &report_rows);
}

static void unlock_library(void)
{
    flush_line();
    /* Only now that sampling has stopped, or this NMI could become a sample. */
    if (pit_was_stopped() && !prof_is_sampling())
        nmi_poll_soon();
    mutex_unlock(&library_mutex);
}

/* A report prints a line in pieces. They are gathered, so that no other task's output splits it. */
static void write_text(const char *bytes, size_t count)
{
    bool is_report = library_mutex.owner == thread_current();

    if (is_report && count > sizeof(line) - line_length)
        flush_line();
    if (!is_report || count > sizeof(line)) {
        console_write(bytes, count);
        return;
    }
    memcpy(line + line_length, bytes, count);
    line_length += count;
    if (count && bytes[count - 1] == '\n')
        flush_line();
}

/* A report keeps the size that it began with, even if the terminal is resized meanwhile. */
static void give_size(uint32_t *columns, uint32_t *rows)
{
    if (library_mutex.owner != thread_current()) {
        console_size(columns, rows);
        return;
    }
    *columns = report_columns;
    *rows = report_rows;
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

size_t port_init(void)
{
    const struct prof_counter_source *simulated = ivshmem_find_counters();
    size_t size = choose_block_size();

    const struct prof_port port = {
        .memory = pages_allocate(pages_for(size)),
        .memory_size = size,
        .write = write_text,
        .cpu_count = cpu_count,
        .current_cpu = current_cpu,
        .tsc_hz = clock_hz(),
        .timer = pit_init(),
        .counters = simulated ? simulated : prof_hardware_counters(),
        .max_addresses = ADDRESSES_PER_CPU,
        .color = launcher_settings.color,
        .console_size = give_size,
        .write_export = ivshmem_find_export_ring() ? ivshmem_write_export : console_write_serial,
        .cancelled = thread_cancelled,
        .sleep = sleep_ms,
        .cancel_by_any_key = cancel_by_any_key,
        .start_periodic = start_periodic,
        .stop_periodic = periodic_stop,
        .lock = lock_library,
        .unlock = unlock_library,
        .cpu_number_at_gs = offsetof(struct cpu, index),
        .sections = &probe_hooks,
        .last_host_wait = input_last_wait,
        .reports = PROF_REPORTS_WAITS | PROF_REPORTS_LOCKS | PROF_REPORTS_ALLOC,
        .wake_all = thread_wake_all,
    };
    if (prof_init(&port) != PROF_OK)
        panic("there is no memory for the profiler; give QEMU -m 128");
    /* A kernel.elf that was put on another ISO as it was linked has only its sections. */
    if (prof_load_embedded(prof_embedded_tables) == PROF_ERROR_NOT_FOUND)
        prof_load_multiboot2(multiboot_info(), DIRECT_MAP);
    return advised_memory;
}
