/* A game's frame loop, marked as sections: it moves particles, plots them, copies the picture and
 * waits for the next of 60 frames a second. Every 16th frame has a burst of particles, and
 * overruns. For a probe, try `plot`, which has no marker. */
#define _DEFAULT_SOURCE
#include "demo.h"

#include <string.h>
#include <tickprof.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_FRAMES 120
#define FRAME_US 16667
#define DRAW_BUDGET_US 1000
#define WIDTH 640
#define HEIGHT 480
#define USUAL_PARTICLES 4000
#define BURST_PARTICLES 16000
#define BURST_EVERY 16

const char module_summary[] = "A frame loop with sections; try SectionOsd ON, then Sections";

struct particle {
    uint32_t x, y, x_step, y_step;
};

static struct particle particles[BURST_PARTICLES];
static uint8_t picture[HEIGHT][WIDTH], screen[HEIGHT][WIDTH];

static int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void scatter(void)
{
    uint64_t state = 1;
    for (struct particle *at = particles; at < particles + BURST_PARTICLES; at++)
        *at = (struct particle){demo_random(&state) % WIDTH, demo_random(&state) % HEIGHT,
                                demo_random(&state) % WIDTH, demo_random(&state) % HEIGHT};
}

static void move(int count)
{
    PROF_SCOPE("move");
    for (struct particle *at = particles; at < particles + count; at++) {
        at->x = (at->x + at->x_step) % WIDTH;
        at->y = (at->y + at->y_step) % HEIGHT;
    }
    PROF_WORK("move", "particles", count);
}

void plot(int count);
__attribute__((noinline)) void plot(int count)
{
    for (const struct particle *at = particles; at < particles + count; at++)
        picture[at->y][at->x]++;
}

static void draw(int count)
{
    PROF_SCOPE("draw");
    PROF_BEGIN_AT(2, "clear");
    memset(picture, 0, sizeof picture);
    PROF_END_AT(2, "clear");
    plot(count);
    PROF_WORK("draw", "particles", count);
}

static void present(void)
{
    PROF_SCOPE("present");
    memcpy(screen, picture, sizeof screen);
    PROF_WORK("present", "bytes", sizeof screen);
}

static void wait_until(int64_t deadline)
{
    PROF_SCOPE("vsync");
    int64_t left = deadline - now_us();
    if (left > 0)
        usleep((useconds_t)left);
}

static int particles_on_screen(void)
{
    int count = 0;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            count += screen[y][x];
    return count;
}

int main(int argc, char **argv)
{
    long frames = demo_rounds(argc, argv, DEFAULT_FRAMES);
    int count = 0;
    scatter();
    PROF_EXPECT("draw", DRAW_BUDGET_US);

    int64_t start = now_us();
    for (long frame = 1; frame <= frames; frame++) {
        PROF_SCOPE("frame");
        count = frame % BURST_EVERY ? USUAL_PARTICLES : BURST_PARTICLES;
        move(count);
        draw(count);
        present();
        wait_until(start + frame * FRAME_US);
    }
    PROF_FRAME();
    if (particles_on_screen() != count)
        return demo_fail("frames", "the last picture is wrong");
    printf("frames: drew %ld frames; checked. Sections shows what they cost\n", frames);
    return 0;
}
