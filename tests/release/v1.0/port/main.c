/* Boots, and then reads commands. Those that it does not know go to the profiler. */
#include "kernel.h"
#include "tickprof.h"

enum {
    BOOT_TICKS = 30,
    BOOT_DEPTH = 8,
    ACPI_CONTROL = 0x604,
    ACPI_POWER_OFF = 0x2000
};

/* True if the line is `name`, a space and a number. */
static bool is_command(const char *line, const char *name, uint64_t *number)
{
    while (*name && *name == *line) {
        name++;
        line++;
    }
    if (*name || *line++ != ' ')
        return false;
    for (*number = 0; *line >= '0' && *line <= '9'; line++)
        *number = *number * 10 + (uint64_t)(*line - '0');
    return !*line;
}

/* The stack starts as zeros, so its lowest other byte is the deepest that it has been. */
static bool stack_has_room(uint64_t bytes)
{
    for (uint64_t at = 0; at < bytes && at < STACK_SIZE; at++) {
        if (shell_task.stack[at])
            return false;
    }
    return true;
}

static void run_line(const char *line)
{
    uint64_t number = 0;
    if (is_command(line, "split", &number))
        split(ticks + number);
    else if (is_command(line, "frameless", &number))
        frameless(ticks + number);
    else if (is_command(line, "user", &number))
        user_task.runnable = number;
    else if (is_command(line, "sleep", &number))
        sleep_until(ticks + number);
    else if (is_command(line, "room", &number))
        serial_print(stack_has_room(number) ? "yes\n" : "no\n");
    else if (is_command(line, "power", &number) && !number)
        __asm__ volatile("outw %w0, %w1" : : "a"(ACPI_POWER_OFF), "d"(ACPI_CONTROL));
    else
        prof_command(line);
}

void kernel_main(void)
{
    profiler_setup();
    prof_start(BOOT_DEPTH, 0, 0);
    tasks_start();
    check_memory(BOOT_TICKS);
    prof_stop();

    serial_print("Commands: split TICKS, frameless TICKS, user 0|1, sleep TICKS, room BYTES, "
                 "power 0,\nand all of Tickprof's.\n");
    for (;;) {
        static char line[256];
        serial_print("second> ");
        serial_read_line(line, sizeof line);
        run_line(line);
    }
}
