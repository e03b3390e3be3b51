#include "tests/unit/support/host.h"

#include "profiler/x86/instructions.h"

#include <stdlib.h>
#include <string.h>

uint64_t host_cycles = 1;
_Thread_local uint32_t host_cpu;
uint64_t (*host_read_clock)(void);
void (*host_interrupt)(void);
struct prof_cpuid (*host_cpuid)(uint32_t leaf, uint32_t subleaf);
uint8_t (*host_in8)(uint16_t port);
void (*host_out8)(uint16_t port, uint8_t value);
uint64_t (*host_read_msr)(uint32_t msr);
void (*host_write_msr)(uint32_t msr, uint64_t value);
uint64_t (*host_read_pmc)(uint32_t counter);

static _Thread_local bool interrupts_are_off;
static void *block;
static char *printed, *handed_out;
static size_t printed_length, printed_capacity;

uint64_t prof_cycles(void)
{
    return host_read_clock ? host_read_clock() : __atomic_load_n(&host_cycles, __ATOMIC_RELAXED);
}

uint64_t prof_interrupts_off(void)
{
    bool were_on = !interrupts_are_off;
    interrupts_are_off = true;
    return were_on;
}

void prof_interrupts_restore(uint64_t flags)
{
    interrupts_are_off = !flags;
    if (flags && host_interrupt)
        host_interrupt();
}

struct prof_cpuid prof_read_cpuid(uint32_t leaf, uint32_t subleaf)
{
    return host_cpuid ? host_cpuid(leaf, subleaf) : (struct prof_cpuid){0};
}

uint8_t prof_in8(uint16_t port)
{
    return host_in8 ? host_in8(port) : 0;
}

void prof_out8(uint16_t port, uint8_t value)
{
    if (host_out8)
        host_out8(port, value);
}

uint64_t prof_read_msr(uint32_t msr)
{
    return host_read_msr(msr);
}

void prof_write_msr(uint32_t msr, uint64_t value)
{
    host_write_msr(msr, value);
}

uint64_t prof_read_pmc(uint32_t counter)
{
    return host_read_pmc(counter);
}

static void capture(const char *bytes, size_t count)
{
    if (printed_length + count >= printed_capacity) {
        printed_capacity = 2 * (printed_length + count) + 1;
        printed = realloc(printed, printed_capacity);
    }
    memcpy(printed + printed_length, bytes, count);
    printed_length += count;
    printed[printed_length] = '\0';
}

const char *host_output(void)
{
    free(handed_out);
    handed_out = printed;
    printed = NULL;
    printed_length = printed_capacity = 0;
    return handed_out ? handed_out : "";
}

static uint32_t current_cpu(void)
{
    return host_cpu;
}

struct prof_port host_port(uint32_t cpu_count, size_t memory_size)
{
    return (struct prof_port){.memory_size = memory_size,
                              .write = capture,
                              .tick_hz = 1000,
                              .cpu_count = cpu_count,
                              .current_cpu = current_cpu,
                              .tsc_hz = 1000000000};
}

void host_detach(void)
{
    prof_exit();
    free(block);
    block = NULL;
}

enum prof_status host_attach(struct prof_port port)
{
    host_detach();
    host_output();
    port.memory = block = malloc(port.memory_size);
    /* A kernel's block is not zeroed either. */
    memset(block, 0xA5, port.memory_size < (1 << 20) ? port.memory_size : 1 << 20);
    return prof_init(&port);
}
