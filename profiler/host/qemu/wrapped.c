#include "profiler/host/qemu/wrapped.h"

#include <poll.h>
#include <sys/wait.h>

#include "profiler/host/qemu/guest.h"
#include "profiler/host/qemu/plugin_option.h"
#include "profiler/host/system/process.h"
#include "profiler/host/system/terminal.h"

enum {
    POLL_MS = 20
};

/* In seconds. */
static const double progress_period = 0.5;
static const double time_to_exit = 10;

/* The command may begin with another program, as in `timeout 60 qemu-system-x86_64`. */
static const char *qemu_program_of(const GPtrArray *words)
{
    for (guint i = 0; i < words->len && *(char *)words->pdata[i] != '-'; i++)
        if (g_str_has_prefix(basename(words->pdata[i]), "qemu-system-"))
            return words->pdata[i];
    return NULL;
}

static bool writes_to_terminal(const GPtrArray *words)
{
    for (guint i = 0; i < words->len; i++)
        if (g_regex_match_simple("stdio|nographic|curses|/dev/(tty|std)", words->pdata[i],
                                 G_REGEX_RAW, 0))
            return true;
    return !qemu_program_of(words);
}

static GPid start(const struct machine *machine)
{
    const GPtrArray *words = machine->qemu_arguments;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    for (guint i = 0; i < words->len; i++)
        command_add(command, words->pdata[i]);
    plugin_add_recorder(machine, command);
    GError *error = NULL;
    signals_catch();
    GPid child = process_start(command, IN_FOREGROUND, &error);
    if (child < 0)
        fail(STATUS_FAILURE, "%s", error->message);
    return child;
}

/* Leaves the child to be waited for. */
static bool has_exited(GPid child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* Returns why QEMU must be ended, or 0. */
static int watch(const struct machine *machine, GPid child)
{
    bool uses_title = writes_to_terminal(machine->qemu_arguments);
    double start_time = seconds_now(), last_progress = start_time;
    for (;;) {
        /* Ctrl-C reaches QEMU too, so it may have ended for a signal that waits here. */
        bool is_over = has_exited(child) || recorder_has_ended(machine->recorder);
        int caught = signals_take();
        double now = seconds_now();
        if (caught || is_over)
            return caught ? STATUS_SIGNAL + caught : STATUS_OK;
        if (machine->timeout_seconds > 0 && now - start_time > machine->timeout_seconds)
            return STATUS_TIMEOUT;
        if (now - last_progress > progress_period) {
            recorder_show_progress(machine->recorder, now - start_time, uses_title);
            last_progress = now;
        }
        poll(&(struct pollfd){signals_catch(), POLLIN, 0}, 1, POLL_MS);
    }
}

/* SIGTERM lets QEMU restore the terminal and finish its disks. A wrapper may not pass it on. */
static void end_qemu(const struct recorder *recorder, GPid child)
{
    double deadline = seconds_now() + time_to_exit;
    for (int number = SIGTERM; recorder_qemu(recorder) || !has_exited(child);) {
        GPid qemu = recorder_qemu(recorder);
        if (number)
            kill(qemu ? qemu : child, number);
        number = seconds_now() > deadline ? SIGKILL : 0;
        g_usleep(POLL_MS * G_TIME_SPAN_MILLISECOND);
    }
}

int wrapped_run(const struct machine *machine)
{
    terminal_lend();
    GPid child = start(machine);
    int stop_status = watch(machine, child);
    bool has_ended_by_itself = has_exited(child);
    progress_clear();
    end_qemu(machine->recorder, child);
    int qemu_status = process_wait(child);
    terminal_take_back();
    print_stop(stop_status, machine->timeout_seconds);
    bool is_unused = machine->recorder->tape->state == TAPE_UNUSED;
    if (is_unused && !stop_status && qemu_program_of(machine->qemu_arguments))
        plugin_require(qemu_program_of(machine->qemu_arguments), "a recording");
    if (is_unused)
        fail(stop_status ? stop_status : STATUS_FAILURE,
             "%s ended with status %d before it started the machine, so nothing was recorded.\n"
             "After -- comes a QEMU command that works by itself. -plugin is added at its end",
             (char *)machine->qemu_arguments->pdata[0], qemu_status);
    return stop_status ? stop_status : has_ended_by_itself ? qemu_status : STATUS_OK;
}
