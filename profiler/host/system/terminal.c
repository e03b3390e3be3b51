/* Raw mode, and restoring the terminal. */
#include "profiler/host/system/terminal.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "profiler/host/system/file.h"
#include "profiler/host/system/process.h"

/* What a guest's live view may leave: a hidden cursor, and a scrolling region. */
#define RESET_VIEW "\033[?25h\0337\033[r\0338"

enum {
    DEFAULT_COLUMNS = 80,
    DEFAULT_ROWS = 24
};

static struct termios original, raw;
static int original_flags[STDERR_FILENO + 1];
static bool is_raw;
static pid_t watcher;

static void reset_terminal(void)
{
    tcsetattr(STDIN_FILENO, TCSANOW, &original);
    if (wants_color(STDOUT_FILENO))
        write_all(STDOUT_FILENO, COLOR_PLAIN, strlen(COLOR_PLAIN));
    if (is_capable_terminal(STDOUT_FILENO))
        write_all(STDOUT_FILENO, RESET_VIEW, strlen(RESET_VIEW));
}

void terminal_restore(void)
{
    if (!is_raw)
        return;
    is_raw = false;
    reset_terminal();
    if (watcher > 0) {
        kill(watcher, SIGKILL);
        process_wait(watcher);
    }
}

/* A child process restores the terminal if the launcher is killed, which closes the pipe. If the
 * user's shell has set the terminal up by then, it is left alone. */
static _Noreturn void watch_launcher(int pipe_end)
{
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);
    char nothing;
    struct termios now;
    if (read(pipe_end, &nothing, 1) == 0 && tcgetattr(STDIN_FILENO, &now) == 0 &&
        now.c_lflag == raw.c_lflag)
        reset_terminal();
    _exit(0);
}

static void start_watcher(void)
{
    int pipe_ends[2];
    if (pipe2(pipe_ends, O_CLOEXEC) != 0)
        return;
    watcher = fork();
    if (watcher == 0) {
        close(pipe_ends[1]);
        watch_launcher(pipe_ends[0]);
    }
    close(pipe_ends[0]);
}

void terminal_enter_raw_mode(void)
{
    if (tcgetattr(STDIN_FILENO, &original) != 0)
        return;
    raw = original;
    cfmakeraw(&raw);
    raw.c_oflag = original.c_oflag; /* "\n" still starts a line, for us and for other kernels */
    is_raw = true;
    start_watcher();
    atexit(terminal_restore);
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

void terminal_set_raw(bool is_wanted)
{
    if (is_raw)
        tcsetattr(STDIN_FILENO, TCSANOW, is_wanted ? &raw : &original);
}

void terminal_lend(void)
{
    tcgetattr(STDIN_FILENO, &original);
    for (int file = 0; file <= STDERR_FILENO; file++)
        original_flags[file] = fcntl(file, F_GETFL);
}

void terminal_take_back(void)
{
    if (tcgetpgrp(STDIN_FILENO) == getpgrp())
        tcsetattr(STDIN_FILENO, TCSANOW, &original);
    for (int file = 0; file <= STDERR_FILENO; file++)
        fcntl(file, F_SETFL, original_flags[file]);
}

bool terminal_size(uint32_t *columns, uint32_t *rows)
{
    struct winsize size;
    bool is_known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col && size.ws_row;
    *columns = is_known ? size.ws_col : DEFAULT_COLUMNS;
    *rows = is_known ? size.ws_row : DEFAULT_ROWS;
    return is_known;
}
