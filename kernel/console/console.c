/* Output goes to COM1 and to the grid at once, but is drawn a little later, by a thread of its
 * own. So a long report is drawn once, and what drawing costs shows as the task "screen". */
#include "kernel/console/console.h"

#include "kernel/console/grid.h"
#include "kernel/cpu/clock.h"
#include "kernel/cpu/panic.h"
#include "kernel/drivers/launcher.h"
#include "kernel/drivers/serial.h"
#include "kernel/task/lock.h"
#include "kernel/task/thread.h"
#include "profiler/base/numbers.h"

#include <stdatomic.h>

#define DRAW_DELAY_NS ((uint64_t)15 * NS_PER_MS)
#define DRAW_DELAY_WHILE_SAMPLING_NS ((uint64_t)100 * NS_PER_MS)

static bool has_screen;
static struct thread *_Atomic screen_thread;
static _Atomic bool stale, wants_newest;
static _Atomic int pages_to_scroll;

static struct mutex mutex =
    MUTEX("console"); /* guards these, the grid and the UART's transmitter */
static uint32_t lines_back;
static bool mid_line, saved_mid_line;

void console_init(void)
{
    /* The line editor counts on both wrapping at the same column. */
    has_screen = screen_init(serial_exists() ? launcher_settings.columns : UINT32_MAX);
    if (has_screen)
        terminal_init();
}

void console_size(uint32_t *columns, uint32_t *rows)
{
    *columns = has_screen ? grid.columns : launcher_settings.columns;
    *rows = has_screen ? grid.rows : launcher_settings.rows;
    if (serial_exists()) {
        *columns = (uint32_t)prof_min(*columns, launcher_settings.columns);
        *rows = (uint32_t)prof_min(*rows, launcher_settings.rows);
    }
}

static void mark_stale(void)
{
    if (!stale && !atomic_exchange(&stale, true) && screen_thread)
        thread_wake(screen_thread);
}

/* Follows just enough of the output to know whether the line has text on it. */
static void follow_line(uint8_t byte)
{
    static bool after_escape, in_sequence;

    if (after_escape && byte == '7')
        saved_mid_line = mid_line;
    else if (after_escape && byte == '8')
        mid_line = saved_mid_line;
    else if (byte == '\n' || byte == '\r')
        mid_line = false;
    else if (byte >= ' ' && !after_escape && !in_sequence)
        mid_line = true;
    in_sequence = after_escape ? byte == '[' : in_sequence && byte >= ' ' && byte < '@';
    after_escape = byte == '\033';
}

static void write_locked(const char *bytes, size_t count)
{
    size_t last_line = count;

    while (last_line && bytes[--last_line] != '\n')
        continue;
    for (size_t index = last_line; index < count; index++)
        follow_line((uint8_t)bytes[index]);
    serial_write(bytes, count);
    if (has_screen) {
        terminal_write(bytes, count);
        mark_stale();
    }
}

void console_write(const char *bytes, size_t count)
{
    mutex_lock(&mutex);
    write_locked(bytes, count);
    mutex_unlock(&mutex);
}

void console_write_serial(const char *bytes, size_t count)
{
    mutex_lock(&mutex);
    serial_write(bytes, count);
    mutex_unlock(&mutex);
}

void console_start_line(void)
{
    mutex_lock(&mutex);
    if (mid_line)
        write_locked("\n", 1);
    mutex_unlock(&mutex);
}

void console_scroll(int pages)
{
    if (pages) {
        pages_to_scroll += pages;
    } else {
        pages_to_scroll = 0;
        wants_newest = true;
    }
    if (has_screen)
        mark_stale();
}

static void move_view(void)
{
    int64_t lines = atomic_exchange(&wants_newest, false) || panicking ? 0 : lines_back;

    lines += (int64_t)atomic_exchange(&pages_to_scroll, 0) * (grid.rows / 2);
    lines_back = lines < 0 ? 0 : (uint32_t)prof_min((uint64_t)lines, grid.history);
}

void console_flush(void)
{
    if (!stale)
        return;
    mutex_lock(&mutex);
    stale = false;
    move_view();
    screen_draw(lines_back);
    mutex_unlock(&mutex);
}

static void screen_main(void *unused)
{
    (void)unused;
    screen_thread = thread_current();
    for (;;) {
        while (!stale)
            thread_block_until(NEVER, "nothing to draw");
        thread_sleep_ns(prof_is_sampling() ? DRAW_DELAY_WHILE_SAMPLING_NS : DRAW_DELAY_NS);
        console_flush();
    }
}

void console_start_drawing(void)
{
    if (has_screen)
        thread_start((struct thread_options){.name = "screen"}, screen_main, NULL);
}
