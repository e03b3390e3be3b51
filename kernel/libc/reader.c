/* Moving through an open file, and the bytes that ungetc put back. */
#include "kernel/libc/libc.h"

#include "profiler/base/numbers.h"

#include <string.h>

static size_t bytes_between(const char *from, const char *to)
{
    return prof_sub_saturating((uintptr_t)to, (uintptr_t)from);
}

static void go_to(struct reader *reader, uint64_t position)
{
    FILE *stream = &reader->stream;
    stream->_IO_read_ptr = (char *)((uintptr_t)stream->_IO_read_base + position);
    stream->_IO_read_end = stream->_IO_read_base + reader->size;
    reader->after_pushed = NULL;
}

size_t reader_available(struct reader *reader)
{
    FILE *stream = &reader->stream;
    if (reader->after_pushed && stream->_IO_read_ptr == stream->_IO_read_end)
        go_to(reader, bytes_between(stream->_IO_read_base, reader->after_pushed));
    return bytes_between(stream->_IO_read_ptr, stream->_IO_read_end);
}

int reader_peek(const struct reader *reader, size_t ahead)
{
    const FILE *stream = &reader->stream;
    size_t near = bytes_between(stream->_IO_read_ptr, stream->_IO_read_end);
    if (ahead < near)
        return (uint8_t)stream->_IO_read_ptr[ahead];
    if (reader->after_pushed &&
        ahead - near < bytes_between(reader->after_pushed, stream->_IO_read_base + reader->size))
        return (uint8_t)reader->after_pushed[ahead - near];
    return EOF;
}

void reader_skip(struct reader *reader, size_t count)
{
    for (size_t piece; (piece = prof_min(count, reader_available(reader))); count -= piece)
        reader->stream._IO_read_ptr += piece;
}

size_t reader_read(struct reader *reader, void *to, size_t count)
{
    size_t done = 0;
    for (size_t piece; (piece = prof_min(count - done, reader_available(reader))); done += piece) {
        memcpy((char *)to + done, reader->stream._IO_read_ptr, piece);
        reader->stream._IO_read_ptr += piece;
    }
    return done;
}

off_t reader_position(const struct reader *reader)
{
    const FILE *stream = &reader->stream;
    if (!reader->after_pushed)
        return (off_t)bytes_between(stream->_IO_read_base, stream->_IO_read_ptr);
    return (off_t)bytes_between(stream->_IO_read_base, reader->after_pushed) -
           (stream->_IO_read_end - stream->_IO_read_ptr);
}

off_t reader_seek(struct reader *reader, off_t offset, int whence)
{
    const off_t origins[] = {
        [SEEK_SET] = 0, [SEEK_CUR] = reader_position(reader), [SEEK_END] = (off_t)reader->size};
    if ((unsigned)whence > SEEK_END || __builtin_add_overflow(origins[whence], offset, &offset) ||
        offset < 0) {
        errno = EINVAL;
        return -1;
    }
    go_to(reader, (uint64_t)offset);
    return offset;
}

int ungetc(int character, FILE *stream)
{
    struct reader *reader = character == EOF ? NULL : reader_of_stream(stream);
    if (!reader || stream->_IO_read_ptr == reader->pushed)
        return EOF;
    char *at = stream->_IO_read_ptr;
    if (!reader->after_pushed &&
        (at == stream->_IO_read_base || at > stream->_IO_read_end || at[-1] != (char)character)) {
        reader->after_pushed = at;
        stream->_IO_read_ptr = stream->_IO_read_end = reader->pushed + MAX_PUSHED;
    }
    stream->_IO_read_ptr--;
    if (reader->after_pushed)
        *stream->_IO_read_ptr = (char)character;
    stream->_flags &= ~_IO_EOF_SEEN;
    return (uint8_t)character;
}
