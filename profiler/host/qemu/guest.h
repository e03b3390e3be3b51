/* A running QEMU: starts it, carries bytes to and from it, and keeps what its kernel has reported.
 */
#ifndef HOST_GUEST_H
#define HOST_GUEST_H

#include "profiler/host/qemu/machine.h"
#include "profiler/host/qemu/relay.h"

struct guest {
    const struct machine *machine;
    struct relay relay;
    struct block_reader exports; /* of the ring; the relay has the serial port's */

    /* From our kernel's events, which docs/kernel.md lists. */
    bool has_prompted; /* at least once, so this kernel sends events */
    bool is_at_prompt; /* cleared by whoever sends a line */
    int line_status;   /* of the last line, an enum prof_status */
    int module_status; /* of the module that ended last */
    size_t modules_ended;
    int background_status; /* of the first background task that failed */
    uint64_t cycles;       /* that the last Bench counted, or 0 */
    int is_sampling;       /* at the last prompt; 1 unless the kernel says otherwise */
    int has_notes;         /* it printed some on loading a module */
    int input_index;       /* of a deferred file, at which a module has stopped if `lacks_input` */
    bool lacks_input;
    bool has_exited, has_panicked;
    int exit_status;

    /* From QEMU. */
    bool has_printed, has_received;        /* bytes have come from, and gone to, the serial port */
    bool has_ended, was_reset, was_closed; /* closed: by its window */
    int qemu_status;
    double last_traffic;  /* on the serial port, by seconds_now */
    GString *last_line;   /* the serial output since the last newline */
    bool has_new_line;    /* one has come since bytes were last sent */
    GString *last_prompt; /* another kernel's, as its whole line */

    GPid qemu;
    struct channels channels;
    GString *received[CHANNEL_COUNT];
    GString *to_send;
};

/* Zero `guest` and set up its relay first. A QEMU that cannot be run ends the program. */
void guest_start(struct guest *guest, const struct machine *machine);

double seconds_now(void);

void guest_send(struct guest *guest, const char *bytes, size_t count);

/* How long nothing has crossed the serial port, either way. */
double guest_quiet_seconds(const struct guest *guest);

/* Carries bytes for a short while at most, less if a signal waits.
 * Returns true if `input`, a descriptor or -1, can be read. */
bool guest_poll(struct guest *guest, int input);

/* Ends QEMU if it still runs, and shows the last of its output. */
void guest_stop(struct guest *guest);

/* Ends QEMU and leaves the output as it stands, for another guest to go on with. */
void guest_abandon(struct guest *guest);

/* After guest_stop: if the guest or QEMU failed, says why and returns the exit status; else 0. */
int guest_report_failure(struct guest *guest);

#endif
