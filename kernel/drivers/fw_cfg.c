/* fw_cfg by DMA, which is forty times faster than its data port. Its numbers are big-endian. */
#include "kernel/drivers/fw_cfg.h"

#include "kernel/cpu/x86.h"
#include "kernel/memory/pages.h"
#include "profiler/base/text.h"

#define SELECT_PORT 0x510
#define DATA_PORT 0x511
#define DMA_HIGH_PORT 0x514
#define DMA_LOW_PORT 0x518
#define KEY_SIGNATURE 0x00
#define KEY_FEATURES 0x01
#define KEY_DIRECTORY 0x19
#define FEATURE_DMA 2U
#define DMA_ERROR 1U
#define DMA_READ 2U
#define DMA_SKIP 4U
#define DMA_SELECT 8U

static bool has_dma(void)
{
    out16(SELECT_PORT, KEY_SIGNATURE);
    for (const char *expected = "QEMU"; *expected; expected++)
        if (in8(DATA_PORT) != (uint8_t)*expected)
            return false;
    out16(SELECT_PORT, KEY_FEATURES);
    return in8(DATA_PORT) & FEATURE_DMA;
}

static uint64_t physical_address(const volatile void *pointer)
{
    return (uint64_t)pointer & ~DIRECT_MAP;
}

static void transfer(uint32_t control, void *to, uint32_t size)
{
    static volatile struct {
        uint32_t control, length;
        uint64_t address;
    } request;

    request.control = __builtin_bswap32(control);
    request.length = __builtin_bswap32(size);
    request.address = __builtin_bswap64(physical_address(to));
    out32(DMA_HIGH_PORT, 0);
    out32(DMA_LOW_PORT, __builtin_bswap32((uint32_t)physical_address(&request)));
    while (__builtin_bswap32(request.control) & ~DMA_ERROR)
        spin_hint();
    __asm__ volatile("" : : "r"(to) : "memory");
}

bool fw_cfg_describe(uint32_t index, struct fw_cfg_file *file)
{
    uint32_t count = 0;

    if (!has_dma())
        return false;
    transfer(KEY_DIRECTORY << 16 | DMA_SELECT | DMA_READ, &count, sizeof(count));
    if (index >= __builtin_bswap32(count))
        return false;
    transfer(DMA_SKIP, NULL, index * (uint32_t)sizeof(*file));
    transfer(DMA_READ, file, sizeof(*file));
    file->size = __builtin_bswap32(file->size);
    file->key = __builtin_bswap16(file->key);
    file->name[sizeof(file->name) - 1] = '\0';
    return true;
}

bool fw_cfg_find(const char *name, struct fw_cfg_file *file)
{
    for (uint32_t index = 0; fw_cfg_describe(index, file); index++)
        if (prof_string_equal(file->name, name))
            return true;
    return false;
}

void fw_cfg_read(const struct fw_cfg_file *file, void *to, uint32_t size)
{
    transfer((uint32_t)file->key << 16 | DMA_SELECT | DMA_READ, to, size);
}

void fw_cfg_read_on(void *to, uint32_t size)
{
    transfer(DMA_READ, to, size);
}
