/* QEMU's command line. All of its flags are in qemu.c. */
#ifndef HOST_QEMU_H
#define HOST_QEMU_H

#include "profiler/host/folder.h"
#include "profiler/host/options.h"

#define QEMU_PROGRAM "qemu-system-x86_64"
#define QEMU_FILE_PREFIX "opt/tickprof/"

enum {
    QEMU_MAX_FILE_NAME = 55 - (sizeof QEMU_FILE_PREFIX - 1)
};

/* The sockets between QEMU and the launcher. */
enum channel {
    CHANNEL_SERIAL,
    CHANNEL_DEBUG,    /* port 0xE9, where our kernel tells of prompts and results */
    CHANNEL_MONITOR,  /* QMP, which tells why the machine stopped */
    CHANNEL_MESSAGES, /* QEMU's standard output and error */
    CHANNEL_COUNT
};

struct machine {
    const struct options *options;
    struct file_set files; /* modules and scripts, by their names in the guest */
    bool is_interactive;   /* somebody types at a terminal */
    bool has_window;
};

/* `sockets` are QEMU's ends. What QEMU could not do with the options ends the program. */
void qemu_command(const struct machine *machine, const int sockets[CHANNEL_COUNT],
                  struct words *command);

bool has_display(void);

/* True for --iso and --disk. */
bool is_other_kernel(const struct options *options);

#endif
