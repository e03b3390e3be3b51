/* xterm's 256 colours, with a softer first sixteen. */
#include "kernel/console/pen.h"

#include "profiler/base/numbers.h"

#define BRIGHT 8
#define GREY 8
#define CUBE 16
#define GREY_RAMP 232

enum rendition {
    RESET = 0,
    BOLD = 1,
    FAINT = 2,
    REVERSE = 7,
    NORMAL_WEIGHT = 22,
    NOT_REVERSE = 27,
    INK = 30,
    EXTENDED_INK = 38,
    PLAIN_INK = 39,
    PAPER = 40,
    EXTENDED_PAPER = 48,
    PLAIN_PAPER = 49,
    BRIGHT_INK = 90,
    BRIGHT_PAPER = 100
};

enum extended_form {
    BY_LEVELS = 2,
    BY_INDEX = 5
};

static void select_one(struct pen *pen, uint32_t number)
{
    if (number == RESET)
        *pen = PLAIN_PEN;
    else if (number == BOLD || number == FAINT || number == NORMAL_WEIGHT)
        pen->weight = (uint8_t)number;
    else if (number == REVERSE || number == NOT_REVERSE)
        pen->reverse = number == REVERSE;
    else if (number == PLAIN_INK)
        pen->ink = DEFAULT_INK;
    else if (number == PLAIN_PAPER)
        pen->paper = DEFAULT_PAPER;
    else if (number - INK < BRIGHT)
        pen->ink = (uint8_t)(number - INK);
    else if (number - PAPER < BRIGHT)
        pen->paper = (uint8_t)(number - PAPER);
    else if (number - BRIGHT_INK < BRIGHT)
        pen->ink = (uint8_t)(number - BRIGHT_INK + BRIGHT);
    else if (number - BRIGHT_PAPER < BRIGHT)
        pen->paper = (uint8_t)(number - BRIGHT_PAPER + BRIGHT);
}

static uint32_t nearest_cube_step(uint32_t level)
{
    return (uint32_t)prof_min(prof_sub_saturating(level, 35) / 40, 5);
}

/* Returns how many of the numbers it used. */
static uint32_t select_extended(uint8_t *color, const uint32_t *numbers, uint32_t count)
{
    if (count >= 2 && numbers[0] == BY_INDEX) {
        *color = (uint8_t)numbers[1];
        return 2;
    }
    if (count >= 4 && numbers[0] == BY_LEVELS) {
        *color = (uint8_t)(CUBE + 36 * nearest_cube_step(numbers[1]) +
                           6 * nearest_cube_step(numbers[2]) + nearest_cube_step(numbers[3]));
        return 4;
    }
    return count;
}

void pen_select(struct pen *pen, const uint32_t *numbers, uint32_t count)
{
    for (uint32_t at = 0; at < count;) {
        uint32_t number = numbers[at++];
        if (number == EXTENDED_INK || number == EXTENDED_PAPER)
            at += select_extended(number == EXTENDED_INK ? &pen->ink : &pen->paper, numbers + at,
                                  count - at);
        else
            select_one(pen, number);
    }
}

union cell pen_cell(const struct pen *pen)
{
    uint8_t ink = pen->ink;

    if (pen->weight == FAINT)
        ink = GREY;
    else if (pen->weight == BOLD && ink && ink < BRIGHT)
        ink += BRIGHT;
    return pen->reverse ? (union cell){{0, pen->paper, ink}} : (union cell){{0, ink, pen->paper}};
}

static uint32_t cube_level(uint32_t step)
{
    return step ? 55 + 40 * step : 0;
}

uint32_t pen_color(uint8_t index)
{
    static const uint32_t named[CUBE] = {
        0x14171F, 0xD9535F, 0x86C46B, 0xE3B85C, 0x4F8FE0, 0xB77BDB, 0x56BFC9, 0xC6CBD6,
        0x7A8294, 0xFF7480, 0xA6E58A, 0xFFD97F, 0x78B2FF, 0xD6A0F5, 0x83E0E8, 0xFFFFFF,
    };

    if (index < CUBE)
        return named[index];
    if (index >= GREY_RAMP)
        return (8U + 10U * (index - GREY_RAMP)) * 0x010101U;
    uint32_t cube = index - CUBE;
    return cube_level(cube / 36) << 16 | cube_level(cube / 6 % 6) << 8 | cube_level(cube % 6);
}
