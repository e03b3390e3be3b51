/* tickprof, the launcher: picks the command. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "profiler/host/options.h"
#include "profiler/host/status.h"
#include "profiler/include/tickprof.h"

#define COMMAND_NAMES "run, boot, diff, extract or embed; see tickprof --help"

static const struct {
    const char *name;
    enum command command;
    int (*run)(const struct options *options);
} commands[] = {
    {"boot", COMMAND_BOOT, boot_command},    {"run", COMMAND_RUN, run_command},
    {"diff", COMMAND_DIFF, diff_command},    {"extract", COMMAND_EXTRACT, extract_command},
    {"embed", COMMAND_EMBED, embed_command},
};

/* Were one of the three closed, a socket to QEMU would take its number. */
static void open_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

static int dispatch(int argc, char **argv)
{
    const char *name = argv[0];
    if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help"))
        print_help();
    if (!strcmp(name, "--version")) {
        puts("tickprof " PROF_VERSION);
        return STATUS_OK;
    }
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(name, commands[i].name) != 0)
            continue;
        static struct options options;
        options_parse(&options, commands[i].command, argc, argv);
        return commands[i].run(&options);
    }
    fail(STATUS_USAGE, "\"%s\" is not a command. Give " COMMAND_NAMES, name);
}

int main(int argc, char **argv)
{
    open_standard_streams();
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is an error like a full disk */
    if (argc < 2)
        fail(STATUS_USAGE, "give a command: " COMMAND_NAMES);
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) != 0)
        fail(STATUS_FAILURE, "cannot write the output: %s", strerror(errno));
    return status;
}
