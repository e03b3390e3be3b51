/* Pipes and sockets for QEMU. */
#include "profiler/host/channels.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/host/status.h"
#include "profiler/host/temporary.h"

enum {
    PIPE_SIZE = 1 << 20,
    CHUNK_SIZE = 1 << 16
};

static int open_pipe(const char *stem, const char *extension)
{
    char *path = format_text("%s%s", stem, extension);
    int end = mkfifo(path, S_IRUSR | S_IWUSR) ? -1 : open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (end < 0)
        fail(STATUS_FAILURE, "cannot make the pipe %s: %s", path, strerror(errno));
    free(path);
    return end;
}

void channels_open(struct channels *channels)
{
    channels->serial_path = format_text("%s/serial", temporary_folder_make());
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

void channels_receive(struct channels *channels, enum channel channel, struct buffer *received)
{
    static char chunk[CHUNK_SIZE];
    int *source = &channels->ours[channel];
    for (ssize_t count = CHUNK_SIZE; count == CHUNK_SIZE && *source >= 0;) {
        count = read(*source, chunk, sizeof chunk);
        if (count > 0) {
            buffer_add(received, chunk, (size_t)count);
        } else if (count == 0 || errno != EAGAIN) {
            close(*source);
            *source = -1;
        }
    }
}

void channels_close(struct channels *channels)
{
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
        close(channels->ours[channel]);
    close(channels->serial_input);
    free(channels->serial_path);
}
