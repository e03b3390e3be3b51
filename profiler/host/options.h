/* The launcher's command line. Wrong usage ends the program with a message. */
#ifndef HOST_OPTIONS_H
#define HOST_OPTIONS_H

#include <stdint.h>

#include "profiler/counter/shared_counts.h"
#include "profiler/host/buffer.h"

enum {
    MAX_REPEAT = 1000000
};

enum command {
    COMMAND_BOOT = 1 << 0,
    COMMAND_RUN = 1 << 1,
    COMMAND_DIFF = 1 << 2,
    COMMAND_EXTRACT = 1 << 3,
    COMMAND_EMBED = 1 << 4
};

enum mode {
    MODE_EXACT,
    MODE_FAST,
    MODE_KVM
};

struct options {
    struct words files;
    const char *out; /* NULL unless given */

    /* The machine. */
    uint32_t cpus;
    enum mode mode;
    bool uefi, window;
    double timeout_seconds; /* 0 for none */
    struct words qemu_arguments;

    /* The simulated event counters. */
    bool counters;
    struct prof_cache_shape icache, dcache;

    /* Building modules. */
    struct words compiler_flags, library_flags;

    /* boot */
    const char *iso, *disk, *script, *prompt;

    /* run */
    uint32_t rate, depth, repeat;
    const char *events; /* a preset of Counters, or NULL */
    struct words module_arguments;

    /* diff */
    double fail_over_percent; /* negative unless given */
    bool force;

    /* embed */
    bool without_lines;
};

/* argv[0] is the command's name. */
void options_parse(struct options *options, enum command command, int argc, char **argv);

const char *mode_name(enum mode mode);

/* The commands. Each returns the exit status. */
int boot_command(const struct options *options);
int run_command(const struct options *options);
int diff_command(const struct options *options);
int extract_command(const struct options *options);
int embed_command(const struct options *options);
_Noreturn void print_help(void);

#endif
