/* stdout and stderr, which go to the console by lines.
 * They share one buffer, so that their text stays in order. */
#include "kernel/libc/libc.h"

#include "kernel/console/console.h"
#include "kernel/task/guard.h"
#include "kernel/task/lock.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Their buffer pointers are null, so glibc's inline getc and putc call __uflow and __overflow. */
static const FILE streams[] = {
    [STDOUT_FILENO] = {._fileno = STDOUT_FILENO},
    [STDERR_FILENO] = {._fileno = STDERR_FILENO},
};

/* Every run shares these, so they are constant, whatever <stdio.h> says. */
const FILE *const standard_output __asm__("stdout") = &streams[STDOUT_FILENO];
const FILE *const standard_error __asm__("stderr") = &streams[STDERR_FILENO];

void libc_flush(struct libc *state)
{
    if (state->output_count == 0)
        return;
    thread_hold();
    console_write(state->output, state->output_count);
    state->mid_line = state->output[state->output_count - 1] != '\n';
    state->output_count = 0;
    thread_release();
    guard_end_if_cancelled();
}

ssize_t write(int descriptor, const void *bytes, size_t count)
{
    if (descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO) {
        errno = EBADF;
        return -1;
    }
    (void)fwrite(bytes, 1, count, stderr);
    return (ssize_t)count;
}

size_t fwrite(const void *items, size_t size, size_t count, FILE *stream)
{
    if (stream->_fileno != STDOUT_FILENO && stream->_fileno != STDERR_FILENO) {
        stream->_flags |= _IO_ERR_SEEN;
        errno = EBADF;
        return 0;
    }
    struct libc *state = libc();
    const char *bytes = items;
    for (size_t left = size * count; left;) {
        size_t room = OUTPUT_BUFFER_SIZE - state->output_count;
        size_t piece = left < room ? left : room;
        const char *newline = memrchr(bytes, '\n', piece);
        if (newline)
            piece = (size_t)(newline + 1 - bytes);
        memcpy(state->output + state->output_count, bytes, piece);
        state->output_count += piece;
        bytes += piece;
        left -= piece;
        if (newline || piece == room || stream == stderr)
            libc_flush(state);
    }
    return size ? count : 0;
}

int fflush(FILE *stream)
{
    (void)stream;
    libc_flush(libc());
    return 0;
}

int fputc(int character, FILE *stream)
{
    uint8_t byte = (uint8_t)character;
    return fwrite(&byte, 1, 1, stream) ? byte : EOF;
}

int __overflow(FILE *stream, int character)
{
    return fputc(character, stream);
}

int putchar(int character)
{
    return fputc(character, stdout);
}

int fputs(const char *string, FILE *stream)
{
    size_t length = strlen(string);
    return fwrite(string, 1, length, stream) == length ? 1 : EOF;
}

int puts(const char *string)
{
    (void)fputs(string, stdout);
    return putchar('\n');
}
