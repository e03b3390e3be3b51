/* Another ivshmem device may be somebody else's, so its memory is read only if it has the size of
 * ours, and written only if it has our magic number. Only the first bus is searched, which is where
 * QEMU puts a device. */
#include "kernel/drivers/ivshmem.h"

#include "kernel/cpu/x86.h"
#include "kernel/memory/paging.h"
#include "profiler/base/export_ring.h"

#define CONFIG_ADDRESS 0xCF8
#define CONFIG_DATA 0xCFC
#define CONFIG_ENABLE 0x80000000U
#define FUNCTIONS_PER_BUS 256

#define REGISTER_ID 0x00
#define REGISTER_COMMAND 0x04
#define REGISTER_BAR_2 0x18 /* 64 bits wide */
#define REGISTER_BAR_3 0x1C

#define IVSHMEM_ID 0x11101AF4U
#define COMMAND_MEMORY_ON 2U
#define BAR_FLAGS 0xFU

static uint32_t read_config(uint32_t function, uint32_t offset)
{
    out32(CONFIG_ADDRESS, CONFIG_ENABLE | function << 8 | offset);
    return in32(CONFIG_DATA);
}

static void write_config(uint32_t function, uint32_t offset, uint32_t value)
{
    out32(CONFIG_ADDRESS, CONFIG_ENABLE | function << 8 | offset);
    out32(CONFIG_DATA, value);
}

/* Writing ones to a BAR reads back its size. The device's memory must be off meanwhile. */
static uint32_t memory_size(uint32_t function)
{
    uint16_t command = (uint16_t)read_config(function, REGISTER_COMMAND);
    uint32_t bar = read_config(function, REGISTER_BAR_2);
    write_config(function, REGISTER_COMMAND, command & ~COMMAND_MEMORY_ON);
    write_config(function, REGISTER_BAR_2, UINT32_MAX);
    uint32_t size = -(read_config(function, REGISTER_BAR_2) & ~BAR_FLAGS);
    write_config(function, REGISTER_BAR_2, bar);
    write_config(function, REGISTER_COMMAND, command);
    return size;
}

/* NULL if the firmware gave it no address. UEFI leaves a device off if it has no driver for it. */
static void *map_memory(uint32_t function, uint32_t size)
{
    uint64_t address = (uint64_t)read_config(function, REGISTER_BAR_3) << 32 |
                       (read_config(function, REGISTER_BAR_2) & ~BAR_FLAGS);
    if (!address)
        return NULL;
    write_config(function, REGISTER_COMMAND,
                 (uint16_t)read_config(function, REGISTER_COMMAND) | COMMAND_MEMORY_ON);
    return paging_map_physical(address, size);
}

/* The next device from `*function` on that has this size, or NULL. */
static void *next_memory(uint32_t *function, uint32_t size)
{
    while (*function < FUNCTIONS_PER_BUS) {
        uint32_t at = (*function)++;
        if (read_config(at, REGISTER_ID) == IVSHMEM_ID && memory_size(at) == size)
            return map_memory(at, size);
    }
    return NULL;
}

const struct prof_counter_source *ivshmem_find_counters(void)
{
    const struct prof_counter_source *source = NULL;
    for (uint32_t function = 0; function < FUNCTIONS_PER_BUS && !source;)
        source = prof_simulated_counters(next_memory(&function, PROF_SIMULATED_COUNTERS_SIZE));
    return source;
}

static struct prof_export_ring *ring;

bool ivshmem_find_export_ring(void)
{
    ring = next_memory(&(uint32_t){0}, PROF_EXPORT_RING_SIZE);
    return ring && ring->magic == PROF_EXPORT_RING_MAGIC;
}

void ivshmem_write_export(const char *bytes, size_t count)
{
    uint64_t written = ring->written;
    while (written + count - ring->read > sizeof ring->bytes)
        spin_hint();
    for (size_t i = 0, at = written % sizeof ring->bytes; i < count; i++, at++)
        ring->bytes[at < sizeof ring->bytes ? at : at - sizeof ring->bytes] = bytes[i];
    ring->written = written + count;
}
