/* The machine to emulate, and QEMU's command line for it. All of QEMU's flags are in machine.c. */
#ifndef HOST_MACHINE_H
#define HOST_MACHINE_H

#include "profiler/host/qemu/channels.h"
#include "profiler/host/qemu/input_files.h"
#include "profiler/host/recorder/recorder.h"
#include "profiler/x86/pmu/shared_counts.h"

#define QEMU_FILE_PREFIX "opt/tickprof/"

enum {
    QEMU_MAX_FILE_NAME = 55 - (sizeof QEMU_FILE_PREFIX - 1)
};

enum mode {
    MODE_EXACT,
    MODE_FAST,
    MODE_KVM,
    MODE_BEST /* exact, unless this QEMU would starve a CPU in it */
};

extern const char *const mode_names[MODE_KVM + 1];

struct machine {
    uint32_t cpus;
    enum mode mode;
    bool uefi, has_window;
    bool needs_newest_cpu;     /* the default lacks POPCNT, SSE4 and AVX */
    bool lacks_screen;         /* nobody could see one, and drawing it would show in profiles */
    bool has_export_ring;      /* exports then bypass the serial port */
    bool is_interactive;       /* somebody types at a terminal */
    bool counters;             /* simulated, by the plugin */
    struct recorder *recorder; /* or NULL */
    struct prof_cache_shape icache, dcache;
    const char *iso, *disk, *prompt; /* of another kernel */
    double timeout_seconds;          /* 0 for none */
    GPtrArray *qemu_arguments;
    struct file_set files; /* modules and scripts, by their names in the guest */
    struct input_files inputs;
};

/* A machine that this host cannot make ends the program. */
GStrvBuilder *machine_command(const struct machine *machine, const struct channels *channels);

/* Drops a window for which there is no display, with a note. */
void machine_check_display(struct machine *machine);

/* True for --iso and --disk. */
bool is_other_kernel(const struct machine *machine);

#endif
