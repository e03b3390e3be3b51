/* The one loop that talks to QEMU. */
#include "profiler/host/qemu/guest.h"

#include <poll.h>
#include <sys/socket.h>

#include "profiler/host/system/process.h"
#include "profiler/host/system/temporary.h"

#define ENABLE_EVENTS "{\"execute\": \"qmp_capabilities\"}\n"
#define ASK_STATUS "{\"execute\": \"query-status\"}\n"

enum {
    POLL_MS = 50,
    POLL_MS_AFTER_TRAFFIC = 1, /* to see soon that the guest has stopped at its prompt */
    GATHER_US = 1000, /* QEMU writes a byte at a time, and waking for each one slows both sides */
    MAX_LINE = 4096
};

static struct guest *running;

double seconds_now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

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
    channels_open(&guest->channels, machine->has_export_ring);
    write_all(guest->channels.ours[CHANNEL_MONITOR], ENABLE_EVENTS, strlen(ENABLE_EVENTS));
    g_autoptr(GStrvBuilder) command = machine_command(machine, &guest->channels);
    GError *error = NULL;
    guest->qemu = process_start(command, guest->channels.theirs[CHANNEL_MESSAGES], &error);
    if (guest->qemu < 0)
        fail(STATUS_FAILURE,
             "%s.\nInstall QEMU. On Debian and Ubuntu: apt-get install qemu-system-x86",
             error->message);
    running = guest;
    atexit(end_qemu);
    channels_close_theirs(&guest->channels);
}

/* The monitor greets once QEMU has set everything up, its window too. */
static bool has_started(const struct guest *guest)
{
    struct pollfd waits[] = {{guest->channels.ours[CHANNEL_MONITOR], POLLIN, 0},
                             {signals_catch(), POLLIN, 0}};
    poll(waits, 2, -1);
    return !(waits[0].revents & POLLHUP);
}

void guest_start(struct guest *guest, const struct machine *machine)
{
    guest->machine = machine;
    guest->is_sampling = 1;
    guest->last_line = g_string_new("");
    guest->last_prompt = g_string_new("");
    guest->to_send = g_string_new("");
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
        guest->received[channel] = g_string_new("");
    signals_catch();
    relay_start(&guest->relay);
    start_qemu(guest, machine);
    if (machine->has_window && !has_started(guest)) {
        guest_abandon(guest);
        print_note("No window: QEMU could not open one. On Debian it needs qemu-system-gui.");
        struct machine windowless = *machine;
        windowless.has_window = false;
        start_qemu(guest, &windowless);
    }
    guest->last_traffic = seconds_now();
}

void guest_send(struct guest *guest, const char *bytes, size_t count)
{
    g_string_append_len(guest->to_send, bytes, (gssize)count);
    guest->has_received = true;
    guest->has_new_line = false;
    guest->last_traffic = seconds_now();
}

double guest_quiet_seconds(const struct guest *guest)
{
    return seconds_now() - guest->last_traffic;
}

static void read_serial(struct guest *guest)
{
    GString *bytes = guest->received[CHANNEL_SERIAL], *last_line = guest->last_line;
    if (!bytes->len)
        return;
    relay_feed(&guest->relay, bytes->str, bytes->len);
    guest->has_printed = true;
    guest->last_traffic = seconds_now();
    g_string_append_len(last_line, bytes->str, (gssize)bytes->len);
    const char *newline = memrchr(last_line->str, '\n', last_line->len);
    guest->has_new_line |= newline != NULL;
    if (newline)
        g_string_erase(last_line, 0, newline + 1 - last_line->str);
    if (last_line->len > MAX_LINE)
        g_string_erase(last_line, 0, (gssize)last_line->len - MAX_LINE);
    g_string_truncate(bytes, 0);
}

static void read_exports(struct guest *guest)
{
    g_autoptr(GString) text = g_string_new("");
    channels_receive_exports(&guest->channels, text);
    for (size_t i = 0; i < text->len && guest->exports.found; i++)
        block_reader_step(&guest->exports, text->str[i]);
    if (text->len)
        guest->last_traffic = seconds_now();
}

/* Another kernel may log to the same port, so only the exact form counts. */
static bool read_event(const char *line, const char *name, int *value)
{
    gint64 number;
    if (!g_str_has_prefix(line, name) ||
        !g_ascii_string_to_signed(line + strlen(name), 10, INT_MIN, INT_MAX, &number, NULL))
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
    } else if (read_event(line, "input ", &guest->input_index)) {
        const struct input_files *inputs = &guest->machine->inputs;
        guest->lacks_input = (size_t)guest->input_index < inputs->count &&
                             !inputs->files[guest->input_index].content;
    } else if (strcmp(line, "panic") == 0) {
        guest->has_panicked = true;
    } else if (g_str_has_prefix(line, "cycles ")) {
        guest->cycles = g_ascii_strtoull(line + strlen("cycles "), NULL, 10);
    }
    if (!guest->background_status)
        read_event(line, "background ", &guest->background_status);
    read_event(line, "sampling ", &guest->is_sampling);
    read_event(line, "note ", &guest->has_notes);
}

static void read_monitor_line(struct guest *guest, const char *line)
{
    temporary_folder_remove(); /* the monitor speaks only once QEMU has opened the pipes there */
    if (!strstr(line, "\"SHUTDOWN\""))
        return;
    guest->was_reset = strstr(line, "\"guest-reset\"");
    /* GTK's window gives the second. */
    guest->was_closed = strstr(line, "\"host-ui\"") || strstr(line, "\"host-qmp-quit\"");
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
    GString *text = guest->received[channel];
    for (char *end; (end = memchr(text->str, '\n', text->len));) {
        *end = '\0';
        read_line(guest, g_strchomp(text->str));
        g_string_erase(text, 0, end + 1 - text->str);
    }
}

static void receive_all(struct guest *guest)
{
    /* Events are received first and acted on last, so the text that preceded one is never late. */
    static const enum channel order[] = {CHANNEL_MESSAGES, CHANNEL_MONITOR, CHANNEL_DEBUG,
                                         CHANNEL_SERIAL};
    for (size_t i = 0; i < CHANNEL_COUNT; i++)
        channels_receive(&guest->channels, order[i], guest->received[order[i]]);
    read_serial(guest);
    read_exports(guest);
    read_lines(guest, CHANNEL_DEBUG, read_debug_line);
    read_lines(guest, CHANNEL_MONITOR, read_monitor_line);
    read_lines(guest, CHANNEL_MESSAGES, read_message_line);
}

/* With -icount's sleep=on, QEMU at times leaves an idle guest's clock standing until something
 * wakes its main loop. Typed keys then get no answer. */
static void wake_qemu(const struct guest *guest)
{
    if (guest->machine->is_interactive || guest->machine->qemu_arguments->len)
        send(guest->channels.ours[CHANNEL_MONITOR], ASK_STATUS, strlen(ASK_STATUS),
             MSG_DONTWAIT | MSG_NOSIGNAL);
}

bool guest_poll(struct guest *guest, int input)
{
    if (guest->has_ended)
        return false;
    struct pollfd waits[2 + CHANNEL_COUNT] = {{input, POLLIN, 0}, {signals_catch(), POLLIN, 0}};
    struct pollfd *channels = waits + 2;
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
        channels[channel] = (struct pollfd){guest->channels.ours[channel], POLLIN, 0};
    ssize_t sent = write(guest->channels.serial_input, guest->to_send->str, guest->to_send->len);
    g_string_erase(guest->to_send, 0, MAX(sent, 0));
    bool had_traffic = guest_quiet_seconds(guest) * 1000 < POLL_MS_AFTER_TRAFFIC;
    if (!poll(waits, G_N_ELEMENTS(waits), had_traffic ? POLL_MS_AFTER_TRAFFIC : POLL_MS))
        wake_qemu(guest);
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

void guest_abandon(struct guest *guest)
{
    end_qemu();
    channels_close(&guest->channels);
    progress_clear();
}

int guest_report_failure(struct guest *guest)
{
    if (guest->has_exited || !(guest->has_panicked || guest->was_reset || guest->qemu_status))
        return STATUS_OK;
    if (guest->relay.awaits_banner || guest->relay.is_muted)
        relay_show_hidden(&guest->relay);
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
