/* The connections between the launcher and QEMU.
 *
 * The serial port is a pair of named pipes. A socket fills after a few hundred of QEMU's one-byte
 * writes, and a guest that waited for it would show the host's load even in exact mode. */
#ifndef HOST_CHANNELS_H
#define HOST_CHANNELS_H

#include "profiler/base/export_ring.h"
#include "profiler/host/system/message.h"

enum channel {
    CHANNEL_SERIAL,
    CHANNEL_DEBUG,    /* port 0xE9, where our kernel reports its events */
    CHANNEL_MONITOR,  /* QMP, which tells why the machine stopped */
    CHANNEL_MESSAGES, /* QEMU's standard output and error */
    CHANNEL_COUNT
};

struct channels {
    int ours[CHANNEL_COUNT];       /* for reading, without blocking; -1 once closed */
    int theirs[CHANNEL_COUNT];     /* for QEMU to inherit; the serial port has none */
    int serial_input;              /* for writing */
    char *serial_path;             /* in the temporary folder; QEMU adds .in and .out */
    struct prof_export_ring *ring; /* or NULL */
    int ring_file;
};

void channels_open(struct channels *channels, bool with_ring);

/* Once QEMU has been started. */
void channels_close_theirs(struct channels *channels);

/* Adds all that has come so far. */
void channels_receive(struct channels *channels, enum channel channel, GString *received);

/* The same of the ring. */
void channels_receive_exports(struct channels *channels, GString *received);

void channels_close(struct channels *channels);

#endif
