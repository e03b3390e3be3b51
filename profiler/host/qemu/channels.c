/* Pipes and sockets for QEMU. */
#include "profiler/host/qemu/channels.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "profiler/host/system/temporary.h"

enum {
    PIPE_SIZE = 1 << 20,
    CHUNK_SIZE = 1 << 16
};

static int open_pipe(const char *stem, const char *extension)
{
    g_autofree char *path = g_strconcat(stem, extension, NULL);
    int end = mkfifo(path, S_IRUSR | S_IWUSR) ? -1 : open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (end < 0)
        fail(STATUS_FAILURE, "cannot make the pipe %s: %s", path, strerror(errno));
    return end;
}

/* Without it, as under a limit on file size, the guest uses the serial port. */
static void open_ring(struct channels *channels)
{
    int file = channels->ring_file = memfd_create("tickprof-exports", 0);
    void *memory = MAP_FAILED;
    if (file >= 0 && ftruncate(file, PROF_EXPORT_RING_SIZE) == 0)
        memory = mmap(NULL, PROF_EXPORT_RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory != MAP_FAILED)
        (channels->ring = memory)->magic = PROF_EXPORT_RING_MAGIC;
}

void channels_open(struct channels *channels, bool with_ring)
{
    if (with_ring)
        open_ring(channels);
    channels->serial_path = g_strdup_printf("%s/serial", temporary_folder_make());
    channels->serial_input = open_pipe(channels->serial_path, ".in");
    channels->ours[CHANNEL_SERIAL] = open_pipe(channels->serial_path, ".out");
    fcntl(channels->ours[CHANNEL_SERIAL], F_SETPIPE_SZ, PIPE_SIZE);
    for (enum channel channel = CHANNEL_DEBUG; channel < CHANNEL_COUNT; channel++) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
            fail(STATUS_FAILURE, "cannot make a socket for QEMU: %s", strerror(errno));
        fcntl(ends[0], F_SETFD, FD_CLOEXEC);
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
        channels->ours[channel] = ends[0];
        channels->theirs[channel] = ends[1];
    }
}

void channels_close_theirs(struct channels *channels)
{
    for (enum channel channel = CHANNEL_DEBUG; channel < CHANNEL_COUNT; channel++)
        close(channels->theirs[channel]);
}

void channels_receive(struct channels *channels, enum channel channel, GString *received)
{
    static char chunk[CHUNK_SIZE];
    int *source = &channels->ours[channel];
    for (ssize_t count = CHUNK_SIZE; count == CHUNK_SIZE && *source >= 0;) {
        count = read(*source, chunk, sizeof chunk);
        if (count > 0) {
            g_string_append_len(received, chunk, count);
        } else if (count == 0 || errno != EAGAIN) {
            close(*source);
            *source = -1;
        }
    }
}

void channels_receive_exports(struct channels *channels, GString *received)
{
    struct prof_export_ring *ring = channels->ring;
    /* The guest can write anything there, so no more than one round is taken. */
    for (uint64_t left = ring ? MIN(ring->written - ring->read, sizeof ring->bytes) : 0; left;) {
        size_t at = ring->read % sizeof ring->bytes, count = MIN(left, sizeof ring->bytes - at);
        g_string_append_len(received, ring->bytes + at, (gssize)count);
        ring->read += count;
        left -= count;
    }
}

void channels_close(struct channels *channels)
{
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
        close(channels->ours[channel]);
    close(channels->serial_input);
    g_free(channels->serial_path);
}
