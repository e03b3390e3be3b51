/* The one loop that talks to QEMU. */
#include "profiler/host/guest.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "profiler/host/process.h"
#include "profiler/host/status.h"
#include "profiler/host/temporary.h"

#define ENABLE_EVENTS "{\"execute\": \"qmp_capabilities\"}\n"

enum {
    POLL_MS = 50,
    GATHER_US = 1000, /* QEMU writes a byte at a time, and waking for each one slows both sides */
    MAX_LINE = 4096
};

static struct guest *running;

static void end_qemu(void)
{
    if (!running)
        return;
    kill(running->qemu, SIGKILL);
    process_wait(running->qemu);
    running = NULL;
}

static void start_qemu(struct guest *guest, const struct machine *machine)
{
    channels_open(&guest->channels);
    write_all(guest->channels.ours[CHANNEL_MONITOR], ENABLE_EVENTS, strlen(ENABLE_EVENTS));
    struct words command = {0};
    qemu_command(machine, &guest->channels, &command);
    guest->qemu = process_start(&command, guest->channels.theirs[CHANNEL_MESSAGES]);
    if (guest->qemu < 0)
        fail(STATUS_FAILURE,
             "cannot run " QEMU_PROGRAM ": %s.\n"
             "Install QEMU. On Debian and Ubuntu: apt-get install qemu-system-x86",
             strerror(errno));
    running = guest;
    atexit(end_qemu);
    words_free(&command);
    channels_close_theirs(&guest->channels);
}

/* The monitor greets once QEMU has set everything up, its window too. */
static bool has_come_up(const struct guest *guest)
{
    struct pollfd waits[] = {{guest->channels.ours[CHANNEL_MONITOR], POLLIN, 0},
                             {signals_catch(), POLLIN, 0}};
    poll(waits, 2, -1);
    return !(waits[0].revents & POLLHUP);
}

void guest_start(struct guest *guest, const struct machine *machine)
{
    signals_catch();
    relay_start(&guest->relay);
    start_qemu(guest, machine);
    if (machine->has_window && !has_come_up(guest)) {
        end_qemu();
        channels_close(&guest->channels);
        print_note("No window: QEMU could not open one. On Debian it needs qemu-system-gui.");
        struct machine windowless = *machine;
        windowless.has_window = false;
        start_qemu(guest, &windowless);
    }
    guest->last_traffic = seconds_now();
    buffer_clear(&guest->last_line);
}

void guest_send(struct guest *guest, const char *bytes, size_t count)
{
    buffer_add(&guest->to_send, bytes, count);
    guest->has_listened = true;
    guest->last_traffic = seconds_now();
}

double guest_quiet_seconds(const struct guest *guest)
{
    return seconds_now() - guest->last_traffic;
}

static void send_waiting(struct guest *guest)
{
    struct buffer *waiting = &guest->to_send;
    ssize_t count = write(guest->channels.serial_input, waiting->bytes, waiting->length);
    if (count > 0)
        buffer_drop_front(waiting, (size_t)count);
}

static void read_serial(struct guest *guest)
{
    struct buffer *bytes = &guest->received[CHANNEL_SERIAL], *last_line = &guest->last_line;
    if (!bytes->length)
        return;
    relay_feed(&guest->relay, bytes->bytes, bytes->length);
    guest->has_spoken = true;
    guest->last_traffic = seconds_now();
    buffer_add(last_line, bytes->bytes, bytes->length);
    const char *newline = memrchr(last_line->bytes, '\n', last_line->length);
    if (newline)
        buffer_drop_front(last_line, (size_t)(newline + 1 - last_line->bytes));
    if (last_line->length > MAX_LINE)
        buffer_drop_front(last_line, last_line->length - MAX_LINE);
    buffer_clear(bytes);
}

/* Another kernel may log to the same port, so only the exact form counts. */
static bool read_event(const char *line, const char *name, int *value)
{
    if (!starts_with(line, name))
        return false;
    char *end;
    long number = strtol(line + strlen(name), &end, 10);
    if (*end || end == line + strlen(name))
        return false;
    *value = (int)number;
    return true;
}

static void read_debug_line(struct guest *guest, const char *line)
{
    if (read_event(line, "prompt ", &guest->line_status)) {
        guest->has_prompted = guest->is_at_prompt = true;
        relay_prompt(&guest->relay);
    } else if (read_event(line, "module ", &guest->module_status)) {
        guest->modules_ended++;
    } else if (read_event(line, "exit ", &guest->exit_status)) {
        guest->has_exited = true;
    } else if (strcmp(line, "panic") == 0) {
        guest->has_panicked = true;
    }
}

static void read_monitor_line(struct guest *guest, const char *line)
{
    temporary_folder_remove(); /* the monitor speaks only once QEMU has opened the pipes there */
    if (!strstr(line, "\"SHUTDOWN\""))
        return;
    guest->was_reset = strstr(line, "\"guest-reset\"");
    guest->was_closed = strstr(line, "\"host-ui\"");
}

static void read_message_line(struct guest *guest, const char *line)
{
    /* With sleep=off, QEMU says this of any guest that halts with no timer set. */
    if (!*line || strstr(line, "icount sleep disabled and no active timers"))
        return;
    if (guest->relay.is_terminal)
        relay_end_line(&guest->relay);
    print_note("%s", line);
}

static void read_lines(struct guest *guest, enum channel channel,
                       void (*read_line)(struct guest *guest, const char *line))
{
    struct buffer line = {0};
    bool after_return = false;
    while (buffer_take_line(&guest->received[channel], &line, &after_return))
        read_line(guest, line.bytes);
    buffer_free(&line);
}

static void receive_all(struct guest *guest)
{
    /* Events are received first and acted on last, so the text that preceded one is never late. */
    static const enum channel order[] = {CHANNEL_MESSAGES, CHANNEL_MONITOR, CHANNEL_DEBUG,
                                         CHANNEL_SERIAL};
    for (size_t i = 0; i < CHANNEL_COUNT; i++)
        channels_receive(&guest->channels, order[i], &guest->received[order[i]]);
    read_serial(guest);
    read_lines(guest, CHANNEL_DEBUG, read_debug_line);
    read_lines(guest, CHANNEL_MONITOR, read_monitor_line);
    read_lines(guest, CHANNEL_MESSAGES, read_message_line);
}

bool guest_poll(struct guest *guest, int input)
{
    if (guest->has_ended)
        return false;
    struct pollfd waits[2 + CHANNEL_COUNT] = {{input, POLLIN, 0}, {signals_catch(), POLLIN, 0}};
    struct pollfd *channels = waits + 2;
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
        channels[channel] = (struct pollfd){guest->channels.ours[channel], POLLIN, 0};
    if (guest->to_send.length)
        send_waiting(guest);
    poll(waits, sizeof waits / sizeof *waits, POLL_MS);
    if (channels[CHANNEL_SERIAL].revents & POLLIN)
        usleep(GATHER_US);
    receive_all(guest);
    if (guest->channels.ours[CHANNEL_MESSAGES] < 0) {
        guest->qemu_status = process_wait(guest->qemu);
        guest->has_ended = true;
        running = NULL;
    }
    return waits[0].revents != 0;
}

void guest_stop(struct guest *guest)
{
    end_qemu();
    guest->has_ended = true;
    receive_all(guest);
    progress_clear();
    relay_finish(&guest->relay);
}

int guest_report_failure(struct guest *guest)
{
    if (guest->has_exited || !(guest->has_panicked || guest->was_reset || guest->qemu_status))
        return STATUS_OK;
    if (guest->relay.awaits_banner || guest->relay.is_muted)
        relay_reveal(&guest->relay);
    if (guest->has_panicked)
        print_error("the guest crashed: its kernel panicked, as shown above");
    else if (guest->was_reset)
        print_error("the guest crashed: the machine was reset, most likely by a triple fault");
    else if (guest->qemu_status > STATUS_SIGNAL)
        print_error("QEMU was ended by a signal: %s",
                    strsignal(guest->qemu_status - STATUS_SIGNAL));
    else
        print_error("QEMU failed with status %d", guest->qemu_status);
    return guest->has_panicked || guest->was_reset ? STATUS_CRASH : STATUS_FAILURE;
}
