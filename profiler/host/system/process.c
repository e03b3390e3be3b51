/* Child processes and signals. */
#include "profiler/host/system/process.h"

#include <glib-unix.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include "profiler/host/system/watchdog.h"

void command_printf(GStrvBuilder *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *word = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strv_builder_add(command, word);
}

struct child_setup {
    pid_t launcher;
    bool is_in_foreground;
};

static void set_up_child(void *data)
{
    const struct child_setup *setup = data;
    /* The second test covers a launcher that died before the first took effect. */
    if (prctl(PR_SET_PDEATHSIG, setup->is_in_foreground ? SIGTERM : SIGKILL) != 0 ||
        getppid() != setup->launcher)
        _exit(STATUS_FAILURE);
    if (!setup->is_in_foreground)
        setpgid(0, 0);
    signals_release();
    signal(SIGPIPE, SIG_DFL);
}

GPid process_start(GStrvBuilder *command, int output, GError **error)
{
    g_auto(GStrv) words = g_strv_builder_end(command);
    struct child_setup setup = {getpid(), output == IN_FOREGROUND};
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                        G_SPAWN_LEAVE_DESCRIPTORS_OPEN |
                        (setup.is_in_foreground ? G_SPAWN_CHILD_INHERITS_STDIN : 0);
    GPid child;
    signal(SIGCHLD, SIG_DFL); /* if it came to us ignored, there would be no status to wait for */
    bool has_started = g_spawn_async_with_fds(NULL, words, NULL, flags, set_up_child, &setup,
                                              &child, -1, output, output, error);
    if (!has_started)
        g_prefix_error(error, "cannot run %s: ", words[0]);
    return has_started ? child : -1;
}

int process_wait(GPid process)
{
    int status = 0;
    while (waitpid(process, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

int process_run(GStrvBuilder *command, GString *output, GError **error)
{
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return -1;
    GPid child = process_start(command, ends[1], error);
    close(ends[1]);
    for (ssize_t count = 1; child > 0 && count > 0;) {
        struct pollfd waits[] = {{ends[0], POLLIN, 0}, {signals_catch(), POLLIN, 0}};
        poll(waits, 2, -1);
        int caught = signals_take();
        if (caught) {
            kill(-child, SIGTERM);
            progress_clear();
            exit(STATUS_SIGNAL + caught);
        }
        char chunk[BUFSIZ];
        count = read(ends[0], chunk, sizeof chunk);
        g_string_append_len(output, chunk, MAX(count, 0));
    }
    close(ends[0]);
    return child > 0 ? process_wait(child) : -1;
}

int signals_catch(void)
{
    static int descriptor = -1;
    if (descriptor >= 0)
        return descriptor;
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGTERM);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) { /* under nohup it stays ignored */
        signal(SIGHUP, SIG_DFL);
        sigaddset(&caught, SIGHUP);
    }
    sigprocmask(SIG_BLOCK, &caught, NULL);
    signal(SIGPIPE, SIG_IGN);
    descriptor = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
    if (descriptor < 0)
        fail(STATUS_FAILURE, "cannot catch signals: %s", strerror(errno));
    watchdog_start();
    return descriptor;
}

void signals_release(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int signals_take(void)
{
    struct signalfd_siginfo taken;
    if (read(signals_catch(), &taken, sizeof taken) != sizeof taken)
        return 0;
    watchdog_set_deadline(0);
    return (int)taken.ssi_signo;
}
