/* Settings come in by fw_cfg, and later by COM1; events go out by QEMU's debug console. */
#include "kernel/drivers/launcher.h"

#include "kernel/cpu/x86.h"
#include "kernel/drivers/fw_cfg.h"
#include "kernel/task/lock.h"
#include "profiler/base/numbers.h"
#include "profiler/base/sink.h"

#define DEBUG_CONSOLE_PORT 0xE9
#define SETTINGS_FILE "opt/tickprof-settings"
#define MAX_TERMINAL_SIZE 1000
#define SETTINGS_FIRST_MARK 0xFF /* neither is ever in UTF-8 */
#define SETTINGS_SECOND_MARK 0xFA

struct launcher_settings launcher_settings = {80, 24, true, true};

/* Takes the text up to the next separator, and the separator, off the front. */
static struct prof_text take_until(struct prof_text *text, char separator)
{
    struct prof_text front = {text->bytes, 0};

    while (front.length < text->length && text->bytes[front.length] != separator)
        front.length++;
    size_t taken = prof_min(front.length + 1, text->length);
    *text = (struct prof_text){text->bytes + taken, text->length - taken};
    return front;
}

static void set_size(_Atomic uint32_t *size, struct prof_text value)
{
    uint64_t number;

    if (prof_text_to_number(value, &number) && number)
        *size = (uint32_t)prof_min(number, MAX_TERMINAL_SIZE);
}

static void apply(struct prof_text settings)
{
    while (settings.length) {
        struct prof_text value = take_until(&settings, '\n');
        struct prof_text key = take_until(&value, '=');
        if (prof_text_is(key, "columns"))
            set_size(&launcher_settings.columns, value);
        else if (prof_text_is(key, "rows"))
            set_size(&launcher_settings.rows, value);
        else if (prof_text_is(key, "color"))
            launcher_settings.color = !prof_text_is(value, "off");
        else if (prof_text_is(key, "interactive"))
            launcher_settings.interactive = !prof_text_is(value, "off");
    }
}

void launcher_read_settings(void)
{
    struct fw_cfg_file file;
    char bytes[512];

    if (!fw_cfg_find(SETTINGS_FILE, &file))
        return;
    uint32_t size = (uint32_t)prof_min(file.size, sizeof(bytes));
    fw_cfg_read(&file, bytes, size);
    apply((struct prof_text){bytes, size});
}

uint32_t launcher_filter_input(uint8_t byte, uint8_t keys[2])
{
    static bool after_mark, in_settings;
    static char text[32];
    static size_t length;
    uint32_t count = 0;

    if (in_settings) {
        in_settings = byte && length < sizeof(text);
        if (in_settings)
            text[length++] = (char)byte;
        else
            apply((struct prof_text){text, length});
    } else if (after_mark && byte == SETTINGS_SECOND_MARK) {
        in_settings = true;
        length = 0;
    } else {
        if (after_mark)
            keys[count++] = SETTINGS_FIRST_MARK;
        if (byte != SETTINGS_FIRST_MARK)
            keys[count++] = byte;
    }
    after_mark = !in_settings && byte == SETTINGS_FIRST_MARK;
    return count;
}

static void write_line(const char *line)
{
    while (*line)
        out8(DEBUG_CONSOLE_PORT, (uint8_t)*line++);
}

void launcher_report(const char *event, int64_t number)
{
    static struct spin_lock lock = SPIN_LOCK("launcher");
    char line[48];

    prof_format_string(line, sizeof(line), "%s %ld\n", event, number);
    spin_lock(&lock);
    write_line(line);
    spin_unlock(&lock);
}

void launcher_report_panic(void)
{
    write_line("panic\n");
}
