/* A running QEMU: starts it, carries bytes to and from it, and knows what its kernel has said. */
#ifndef HOST_GUEST_H
#define HOST_GUEST_H

#include <sys/types.h>

#include "profiler/host/qemu.h"
#include "profiler/host/relay.h"

struct guest {
    struct relay relay;

    /* From our kernel's debug console. */
    bool has_prompted; /* ever, so the kernel speaks that protocol */
    bool is_at_prompt; /* cleared by whoever sends a line */
    int line_status;   /* of the last line, an enum prof_status */
    int module_status; /* of the module that ended last */
    size_t modules_ended;
    bool has_exited, has_panicked;
    int exit_status;

    /* From QEMU. */
    bool has_spoken, has_listened;         /* bytes have come from, and gone to, the serial port */
    bool has_ended, was_reset, was_closed; /* closed: by its window */
    int qemu_status;
    double last_traffic;     /* on the serial port, by seconds_now */
    struct buffer last_line; /* the serial output since the last newline */

    pid_t qemu;
    struct channels channels;
    struct buffer received[CHANNEL_COUNT];
    struct buffer to_send;
};

/* Zero `guest` and set up its relay first. A QEMU that cannot be run ends the program. */
void guest_start(struct guest *guest, const struct machine *machine);

void guest_send(struct guest *guest, const char *bytes, size_t count);

/* How long nothing has crossed the serial port, either way. */
double guest_quiet_seconds(const struct guest *guest);

/* Carries bytes for a short while at most, less if a signal waits.
 * Returns true if `input`, a descriptor or -1, can be read. */
bool guest_poll(struct guest *guest, int input);

/* Ends QEMU if it still runs, and shows the last of its output. */
void guest_stop(struct guest *guest);

/* After guest_stop: if the guest or QEMU failed, says why and returns the exit status; else 0. */
int guest_report_failure(struct guest *guest);

#endif
