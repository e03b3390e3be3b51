/* Paints a picture, and takes it through PNG and JPEG and back with the system's libstb.a. */
#include "demo.h"

#include <stb/stb_image.h>
#include <stb/stb_image_write.h>
#include <stdbool.h>
#include <string.h>

#define DEFAULT_ROUNDS 1
#define WIDTH 224
#define HEIGHT 160
#define CHANNELS 3
#define PICTURE_SIZE ((size_t)WIDTH * HEIGHT * CHANNELS)
#define JPEG_QUALITY 90
#define JPEG_MEAN_ERROR_LIMIT 4

const char module_summary[] = "Real code: a picture through stb's PNG and JPEG codecs";

struct encoded {
    int size;
    stbi_uc bytes[2 * PICTURE_SIZE];
};

static stbi_uc picture[PICTURE_SIZE];
static struct encoded png, jpeg;

/* Rings over two gradients, with a little grain. */
static __attribute__((noinline)) void paint(void)
{
    uint64_t state = 1;
    stbi_uc *pixel = picture;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            int across = x - WIDTH / 2;
            int down = y - HEIGHT / 2;
            *pixel++ = (stbi_uc)abs((across * across + down * down) / 16 % 510 - 255);
            *pixel++ = (stbi_uc)(x + (int)(demo_random(&state) % 4));
            *pixel++ = (stbi_uc)y;
        }
}

static void append(void *destination, void *bytes, int count)
{
    struct encoded *file = destination;
    if ((size_t)file->size + (size_t)count > sizeof(file->bytes))
        exit(demo_fail("stb", "the encoded picture is too large"));
    memcpy(file->bytes + file->size, bytes, (size_t)count);
    file->size += count;
}

static __attribute__((noinline)) bool decodes_within(const struct encoded *file, size_t mean_error)
{
    int width = 0;
    int height = 0;
    stbi_uc *decoded =
        stbi_load_from_memory(file->bytes, file->size, &width, &height, NULL, CHANNELS);
    bool whole = decoded && width == WIDTH && height == HEIGHT;
    size_t error = 0;
    for (size_t index = 0; whole && index < PICTURE_SIZE; index++)
        error += (size_t)abs(decoded[index] - picture[index]);
    stbi_image_free(decoded);
    return whole && error <= mean_error * PICTURE_SIZE;
}

int main(int argc, char **argv)
{
    long rounds = demo_rounds(argc, argv, DEFAULT_ROUNDS);
    paint();
    for (long round = 0; round < rounds; round++) {
        png.size = jpeg.size = 0;
        if (!stbi_write_png_to_func(append, &png, WIDTH, HEIGHT, CHANNELS, picture, 0) ||
            !stbi_write_jpg_to_func(append, &jpeg, WIDTH, HEIGHT, CHANNELS, picture, JPEG_QUALITY))
            return demo_fail("stb", "the library reported an error");
        if (!decodes_within(&png, 0) || !decodes_within(&jpeg, JPEG_MEAN_ERROR_LIMIT))
            return demo_fail("stb", "the picture came back changed");
    }
    printf("stb: %dx%d to PNG (%d bytes), JPEG (%d) and back, %ld time%s; checked\n", WIDTH, HEIGHT,
           png.size, jpeg.size, rounds, rounds == 1 ? "" : "s");
    return 0;
}
