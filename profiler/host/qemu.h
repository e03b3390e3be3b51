/* QEMU's command line. All of its flags are in qemu.c. */
#ifndef HOST_QEMU_H
#define HOST_QEMU_H

#include "profiler/host/channels.h"
#include "profiler/host/folder.h"
#include "profiler/host/options.h"

#define QEMU_PROGRAM "qemu-system-x86_64"
#define QEMU_FILE_PREFIX "opt/tickprof/"

enum {
    QEMU_MAX_FILE_NAME = 55 - (sizeof QEMU_FILE_PREFIX - 1)
};

struct machine {
    const struct options *options;
    struct file_set files; /* modules and scripts, by their names in the guest */
    bool is_interactive;   /* somebody types at a terminal */
    bool has_window;
    bool lacks_screen; /* nobody could see one, and drawing it would show in profiles */
};

/* What QEMU could not do with the options ends the program. */
void qemu_command(const struct machine *machine, const struct channels *channels,
                  struct words *command);

bool has_display(void);

/* True for --iso and --disk. */
bool is_other_kernel(const struct options *options);

#endif
