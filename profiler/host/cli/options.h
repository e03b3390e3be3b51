/* The launcher's command line. Wrong usage ends the program with a message. */
#ifndef HOST_OPTIONS_H
#define HOST_OPTIONS_H

#include "profiler/host/qemu/machine.h"
#include "profiler/profile/diff.h"

enum {
    MAX_REPEAT = 1000000
};

enum command {
    COMMAND_BOOT = 1 << 0,
    COMMAND_RUN = 1 << 1,
    COMMAND_DIFF = 1 << 2,
    COMMAND_EXTRACT = 1 << 3,
    COMMAND_EMBED = 1 << 4,
    COMMAND_REPORT = 1 << 5,
    COMMAND_ANNOTATE = 1 << 6,
    COMMAND_RECORD = 1 << 7
};

#define ALL_COMMANDS (~0U)
#define MACHINE_COMMANDS (COMMAND_BOOT | COMMAND_RUN)
#define QEMU_COMMANDS (MACHINE_COMMANDS | COMMAND_RECORD)
#define RECORDING_COMMANDS (COMMAND_RUN | COMMAND_RECORD)
#define OTHER_KERNEL_COMMANDS (COMMAND_BOOT | COMMAND_RECORD)
#define READING_COMMANDS (COMMAND_REPORT | COMMAND_ANNOTATE)

/* The arrays hold strings. A text that was not given is NULL. */
struct options {
    GPtrArray *files;
    const char *out;

    /* run, boot and record */
    struct machine machine;
    const char *machine_option; /* one that was given, and that a wrapped command cannot take */
    GPtrArray *compiler_flags, *library_flags;
    GPtrArray *inputs;
    const char *script;

    /* record, and run with --by */
    struct recorder_request recording;
    bool records;

    /* run */
    uint32_t rate, depth, repeat;
    const char *events; /* a preset of Counters */
    const char *with;   /* as in Profile */
    GPtrArray *module_arguments;

    /* annotate and diff */
    const char *of;

    /* report and annotate */
    GPtrArray *symbols, *commands;
    GPtrArray *debug_paths; /* of embed too */
    GPtrArray *source_folders;
    bool has_shell;
    bool shows_all;

    /* diff */
    double fail_over_percent; /* negative unless given */
    bool force;
    enum prof_time_kind time;

    /* embed */
    bool without_lines;
};

/* argv[0] is the command's name. */
const struct options *options_parse(enum command command, int argc, char **argv);

/* The commands. Each returns the exit status. */
int boot_command(const struct options *options);
int run_command(const struct options *options);
int record_command(const struct options *options);
int report_command(const struct options *options);
int annotate_command(const struct options *options);
int diff_command(const struct options *options);
int extract_command(const struct options *options);
int embed_command(const struct options *options);

/* Of one command, or of ALL_COMMANDS. */
_Noreturn void print_help(unsigned commands);

#endif
