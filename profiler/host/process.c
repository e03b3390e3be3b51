/* Child processes and signals. */
#include "profiler/host/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "profiler/host/status.h"

/* Returns only if the program cannot be run. */
static void become(const struct words *command, int output, pid_t launcher)
{
    /* The second test covers a launcher that died before the first took effect. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != launcher)
        return;
    setpgid(0, 0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execvp(command->items[0], command->items);
}

pid_t process_start(const struct words *command, int output)
{
    int report[2]; /* closed by a successful exec; else it carries errno */
    if (pipe2(report, O_CLOEXEC) != 0)
        return -1;
    signal(SIGCHLD, SIG_DFL); /* if it came to us ignored, there would be no status to wait for */
    pid_t launcher = getpid(), child = fork();
    if (child == 0) {
        become(command, output, launcher);
        int cause = errno;
        _exit(write(report[1], &cause, sizeof cause) < 0);
    }
    int error = errno;
    close(report[1]);
    if (child > 0 && read(report[0], &error, sizeof error) > 0) {
        process_wait(child);
        child = -1;
    }
    close(report[0]);
    errno = error;
    return child;
}

int process_wait(pid_t process)
{
    int status = 0;
    while (waitpid(process, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

static void collect_output(pid_t child, int source, struct buffer *output)
{
    for (ssize_t count = 1; count > 0;) {
        struct pollfd waits[] = {{source, POLLIN, 0}, {signals_catch(), POLLIN, 0}};
        poll(waits, 2, -1);
        int caught = signals_take();
        if (caught) {
            kill(-child, SIGTERM);
            progress_clear();
            exit(STATUS_SIGNAL + caught);
        }
        char chunk[BUFSIZ];
        count = read(source, chunk, sizeof chunk);
        buffer_add(output, chunk, count > 0 ? (size_t)count : 0);
    }
}

int process_run(const struct words *command, struct buffer *output)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    pid_t child = process_start(command, ends[1]);
    int error = errno;
    close(ends[1]);
    if (child > 0)
        collect_output(child, ends[0], output);
    close(ends[0]);
    errno = error;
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
    return descriptor;
}

int signals_take(void)
{
    struct signalfd_siginfo taken;
    return read(signals_catch(), &taken, sizeof taken) == sizeof taken ? (int)taken.ssi_signo : 0;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
