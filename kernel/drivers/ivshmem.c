/* Another ivshmem device may be somebody else's, so its memory is never written, and is read only
 * if it has the size of ours. Only the first bus is searched, which is where QEMU puts a device. */
#include "kernel/drivers/ivshmem.h"

#include "kernel/cpu/x86.h"
#include "kernel/memory/paging.h"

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

/* The address bits that take no ones give the size. Meanwhile the device must not answer. */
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
static void *map_memory(uint32_t function)
{
    uint64_t address = (uint64_t)read_config(function, REGISTER_BAR_3) << 32 |
                       (read_config(function, REGISTER_BAR_2) & ~BAR_FLAGS);
    if (!address)
        return NULL;
    write_config(function, REGISTER_COMMAND,
                 (uint16_t)read_config(function, REGISTER_COMMAND) | COMMAND_MEMORY_ON);
    return paging_map_physical(address, PROF_SIMULATED_COUNTERS_SIZE);
}

const struct prof_counter_source *ivshmem_find_counters(void)
{
    const struct prof_counter_source *source = NULL;
    for (uint32_t function = 0; function < FUNCTIONS_PER_BUS && !source; function++)
        if (read_config(function, REGISTER_ID) == IVSHMEM_ID &&
            memory_size(function) == PROF_SIMULATED_COUNTERS_SIZE)
            source = prof_simulated_counters(map_memory(function));
    return source;
}
