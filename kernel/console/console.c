#include "kernel/console/console.h"
#include "kernel/drivers/launcher.h"
#include "kernel/drivers/serial.h"
#include "kernel/task/lock.h"

static struct mutex mutex;
static bool mid_line;

void console_init(void)
{
}
void console_start_drawing(void)
{
}
void console_flush(void)
{
}
void console_scroll(int pages)
{
    (void)pages;
}

void console_write(const char *bytes, size_t count)
{
    mutex_lock(&mutex);
    serial_write(bytes, count);
    if (count)
        mid_line = bytes[count - 1] != '\n' && bytes[count - 1] != '\r' && bytes[count - 1] != 'm';
    mutex_unlock(&mutex);
}
void console_write_serial(const char *bytes, size_t count)
{
    console_write(bytes, count);
}
void console_start_line(void)
{
    if (mid_line)
        console_write("\n", 1);
}
void console_size(uint32_t *columns, uint32_t *rows)
{
    *columns = launcher_settings.columns;
    *rows = launcher_settings.rows;
}
