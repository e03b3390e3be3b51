/* Pixels of 2, 3 or 4 bytes. The last is usual, and is written two at a time. */
#include "kernel/drivers/framebuffer.h"

#include "kernel/drivers/multiboot.h"
#include "kernel/memory/bytes.h"
#include "kernel/memory/paging.h"

typedef uint64_t __attribute__((aligned(4), may_alias)) pixel_pair;

static const struct multiboot_framebuffer *mode;
static uint8_t *pixels;
static size_t pixel_size;

bool framebuffer_init(uint32_t *width, uint32_t *height)
{
    mode = multiboot_find(TAG_FRAMEBUFFER, NULL);
    if (!mode || mode->kind != FRAMEBUFFER_RGB || mode->bits_per_pixel < 15 ||
        mode->bits_per_pixel > 32)
        return false;
    pixels = paging_map_physical(mode->address, (size_t)mode->pitch * mode->height);
    pixel_size = (mode->bits_per_pixel + 7U) / 8;
    *width = mode->width;
    *height = mode->height;
    return true;
}

uint32_t framebuffer_pixel(uint32_t color)
{
    uint32_t pixel = 0;

    for (uint32_t channel = 0; channel < 3; channel++) {
        uint32_t level = color >> (16 - 8 * channel) & 0xFF;
        pixel |= level << mode->channels[channel].bits >> 8 << mode->channels[channel].shift;
    }
    return pixel;
}

void framebuffer_fill(uint32_t pixel)
{
    for (size_t y = 0; y < mode->height; y++) {
        uint8_t *line = pixels + y * mode->pitch;
        size_t count = mode->width;
        if (pixel_size == 4)
            __asm__ volatile("rep stosl" : "+D"(line), "+c"(count) : "a"(pixel) : "memory");
        for (size_t x = 0; x < count; x++)
            memcpy(line + x * pixel_size, &pixel, pixel_size);
    }
}

static void draw_narrow_pixels(uint8_t *line, uint32_t bits, const struct strip *strip)
{
    for (size_t x = 0; x < STRIP_WIDTH; x++) {
        bool inked = bits >> (STRIP_WIDTH - 1 - x) & 1;
        memcpy(line + x * pixel_size, inked ? &strip->ink : &strip->paper, pixel_size);
    }
}

void framebuffer_draw(const struct strip *strip)
{
    const uint64_t ink = strip->ink, paper = strip->paper;
    const uint64_t pairs[4] = {paper << 32 | paper, ink << 32 | paper, paper << 32 | ink,
                               ink << 32 | ink};
    const uint16_t *rows = strip->rows, *old_rows = strip->old_rows;
    const size_t pitch = mode->pitch, height = strip->height;
    uint8_t *line = pixels + strip->y * pitch + strip->x * pixel_size;

    for (size_t y = 0; y < height; y++, line += pitch) {
        uint32_t bits = rows[y];
        if (old_rows && old_rows[y] == bits)
            continue;
        if (pixel_size != 4) {
            draw_narrow_pixels(line, bits, strip);
            continue;
        }
#pragma GCC unroll 6
        for (size_t pair = 0; pair < STRIP_WIDTH / 2; pair++)
            ((pixel_pair *)line)[pair] = pairs[bits >> (STRIP_WIDTH - 2 - 2 * pair) & 3];
    }
}
