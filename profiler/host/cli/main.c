/* tickprof, the launcher: picks the command. */
#include <fcntl.h>
#include <poll.h>

#include "profiler/host/cli/commands.h"
#include "profiler/host/system/watchdog.h"
#include "profiler/include/tickprof.h"

#define COMMAND_NAMES                                                                              \
    "run, record, report, annotate, boot, diff,\nextract or embed. See tickprof --help"

/* If one of the three were closed, a socket to QEMU would take its number. */
static void open_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

static int dispatch(int argc, char **argv)
{
    const char *name = argv[0];
    if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help")) {
        const struct command_row *topic = find_command(argv[1]);
        print_help(topic ? topic->command : ALL_COMMANDS);
    }
    if (!strcmp(name, "--version")) {
        puts("tickprof " PROF_VERSION);
        return STATUS_OK;
    }
    const struct command_row *row = find_command(name);
    if (!row)
        fail(STATUS_USAGE, "\"%s\" is not a command. Give " COMMAND_NAMES, name);
    return row->run(options_parse(row->command, argc, argv));
}

int main(int argc, char **argv)
{
    open_standard_streams();
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is an error like a full disk */
    if (argc < 2)
        fail(STATUS_USAGE, "give a command: " COMMAND_NAMES);
    int status = dispatch(argc - 1, argv + 1);
    bool is_written = fflush(stdout) == 0 && !ferror(stdout);
    if (watchdog_has_dropped_output())
        fail(status ? status : STATUS_TIMEOUT, "nothing read the output, so some of it is lost");
    if (is_written)
        return status;
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (poll(&output, 1, 0) > 0) /* a pipe whose reader has left */
        return status ? status : STATUS_SIGNAL + SIGPIPE;
    fail(STATUS_FAILURE, "cannot write the output: %s", strerror(errno));
}
