#include "profiler/host/system/watchdog.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>

#include "profiler/host/system/message.h"

#define WAKE_SIGNAL SIGURG /* which does nothing by default */

enum {
    PATIENCE_MS = 2000,
    PERIOD_US = 100000
};

static pthread_t main_thread;
static _Atomic int64_t deadline = INT64_MAX;
static _Atomic bool has_dropped;

static bool is_time_to_stop(void)
{
    sigset_t waiting;
    sigpending(&waiting);
    return !sigisemptyset(&waiting) || g_get_monotonic_time() >= deadline;
}

static void drop_if_full(int stream)
{
    if (poll(&(struct pollfd){.fd = stream, .events = POLLOUT}, 1, PATIENCE_MS) != 0)
        return;
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, stream);
    close(nowhere);
    has_dropped = true;
    pthread_kill(main_thread, WAKE_SIGNAL); /* the write restarts, on the new file */
}

static void *watch(void *unused)
{
    for (;; g_usleep(PERIOD_US))
        for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO && is_time_to_stop(); stream++)
            drop_if_full(stream);
    return unused;
}

static void ignore_signal(int number)
{
    (void)number;
}

void watchdog_start(void)
{
    main_thread = pthread_self();
    sigaction(WAKE_SIGNAL, &(struct sigaction){.sa_handler = ignore_signal, .sa_flags = SA_RESTART},
              NULL);
    g_thread_unref(g_thread_new("watchdog", watch, NULL));
}

void watchdog_set_deadline(double seconds)
{
    deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
}

bool watchdog_has_dropped_output(void)
{
    return has_dropped;
}
