/* The 8042 controller, which translates every keyboard to scan code set 1. */
#include "kernel/drivers/keyboard.h"

#include "kernel/cpu/x86.h"
#include "profiler/base/text.h"

#define DATA_PORT 0x60
#define CONTROL_PORT 0x64
#define OUTPUT_FULL 0x01
#define INPUT_FULL 0x02
#define FROM_MOUSE 0x20
#define NO_CONTROLLER 0xFF
#define WRITE_CONFIGURATION 0x60
#define TRANSLATE_AND_INTERRUPT_NO_MOUSE 0x65
#define ENABLE_SCANNING 0xF4
#define PATIENCE 100000

#define EXTENDED_PREFIX 0xE0
#define RELEASED 0x80

enum scan_code {
    KEY_ENTER = 0x1C,
    KEY_CONTROL = 0x1D,
    KEY_LEFT_SHIFT = 0x2A,
    KEY_SLASH = 0x35,
    KEY_RIGHT_SHIFT = 0x36,
    KEY_ALT = 0x38,
    KEY_CAPS_LOCK = 0x3A,
    KEY_HOME = 0x47,
    KEY_UP = 0x48,
    KEY_PAGE_UP = 0x49,
    KEY_LEFT = 0x4B,
    KEY_RIGHT = 0x4D,
    KEY_END = 0x4F,
    KEY_DOWN = 0x50,
    KEY_PAGE_DOWN = 0x51,
    KEY_DELETE = 0x53,
    KEY_COUNT
};

/* By scan code, a row of the keyboard to a line. The keypad always types digits. */
static const char plain[KEY_COUNT + 1] = "\0\0"
                                         "1234567890-=\177"
                                         "\tqwertyuiop[]\r"
                                         "\0asdfghjkl;'`"
                                         "\0\\zxcvbnm,./\0"
                                         "*\0 \0\0\0\0\0\0\0\0\0\0\0\0\0"
                                         "789-456+1230.";
static const char shifted[KEY_COUNT + 1] = "\0\0"
                                           "!@#$%^&*()_+\177"
                                           "\tQWERTYUIOP{}\r"
                                           "\0ASDFGHJKL:\"~"
                                           "\0|ZXCVBNM<>?\0"
                                           "*\0 \0\0\0\0\0\0\0\0\0\0\0\0\0"
                                           "789-456+1230.";
static const char *const extended_keys[KEY_COUNT] = {
    [KEY_ENTER] = "\r",    [KEY_SLASH] = "/",      [KEY_HOME] = "\033[H",
    [KEY_END] = "\033[F",  [KEY_UP] = "\033[A",    [KEY_DOWN] = "\033[B",
    [KEY_LEFT] = "\033[D", [KEY_RIGHT] = "\033[C", [KEY_DELETE] = "\033[3~",
};

static bool exists, after_prefix, caps_lock;
static bool held[2][KEY_COUNT]; /* ordinary keys, then extended ones */

static void send(uint16_t port, uint8_t byte)
{
    for (int try = 0; try < PATIENCE && (in8(CONTROL_PORT) & INPUT_FULL); try++)
        spin_hint();
    out8(port, byte);
}

void keyboard_init(void)
{
    exists = in8(CONTROL_PORT) != NO_CONTROLLER;
    if (!exists)
        return;
    send(CONTROL_PORT, WRITE_CONFIGURATION);
    send(DATA_PORT, TRANSLATE_AND_INTERRUPT_NO_MOUSE);
    send(DATA_PORT, ENABLE_SCANNING); /* its answer reads as the release of no key */
}

static bool shift_is_held(void)
{
    return held[false][KEY_LEFT_SHIFT] || held[false][KEY_RIGHT_SHIFT];
}

static bool either_is_held(enum scan_code code)
{
    return held[false][code] || held[true][code];
}

static void press_extended(uint8_t code, struct key *key)
{
    if (shift_is_held() && (code == KEY_PAGE_UP || code == KEY_PAGE_DOWN))
        key->pages = code == KEY_PAGE_UP ? 1 : -1;
    else if (either_is_held(KEY_CONTROL) && (code == KEY_LEFT || code == KEY_RIGHT))
        prof_string_copy(key->text, sizeof(key->text),
                         code == KEY_LEFT ? "\033[1;5D" : "\033[1;5C");
    else if (extended_keys[code])
        prof_string_copy(key->text, sizeof(key->text), extended_keys[code]);
}

static void press(uint8_t code, struct key *key)
{
    bool letter = plain[code] >= 'a' && plain[code] <= 'z';
    const char *layout = shift_is_held() != (letter && caps_lock) ? shifted : plain;
    char *text = key->text;

    if (code == KEY_CAPS_LOCK && !held[false][code])
        caps_lock = !caps_lock;
    if (letter && either_is_held(KEY_ALT))
        *text++ = '\033';
    if (!either_is_held(KEY_CONTROL))
        *text = layout[code];
    else if (letter)
        *text = (char)(plain[code] - 'a' + 1);
}

bool keyboard_read(struct key *key)
{
    uint8_t status = exists ? in8(CONTROL_PORT) : 0;

    if (!(status & OUTPUT_FULL))
        return false;
    uint8_t byte = in8(DATA_PORT), code = byte & ~RELEASED;
    *key = (struct key){0};
    if (status & FROM_MOUSE)
        return true;

    bool extended = after_prefix, pressed = !(byte & RELEASED);
    after_prefix = byte == EXTENDED_PREFIX;
    if (code >= KEY_COUNT)
        return true;
    if (pressed && extended)
        press_extended(code, key);
    else if (pressed)
        press(code, key);
    held[extended][code] = pressed;
    return true;
}
