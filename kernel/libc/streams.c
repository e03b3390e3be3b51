/* <stdio.h> on the files that a module reads. */
#include "kernel/libc/libc.h"

#include "profiler/base/compiler.h"
#include "profiler/base/numbers.h"
#include "profiler/base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_LINE_SIZE 120

struct reader *reader_of_stream(FILE *stream)
{
    return reader_of_descriptor(stream->_fileno);
}

static int flags_of(const char *mode)
{
    return *mode == 'r' && !strchr(mode, '+') ? O_RDONLY : O_RDWR;
}

FILE *fopen(const char *path, const char *mode)
{
    return (FILE *)reader_open(path, flags_of(mode), -1);
}

/* With no path it would only change the mode, as from "r" to "rb". */
FILE *freopen(const char *path, const char *mode, FILE *stream)
{
    return path ? (FILE *)reader_open(path, flags_of(mode), stream->_fileno) : stream;
}

FILE *fdopen(int descriptor, const char *mode)
{
    if (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO)
        return descriptor == STDOUT_FILENO ? stdout : stderr;
    if (flags_of(mode) == O_RDONLY)
        return (FILE *)reader_of_descriptor(descriptor);
    errno = EINVAL;
    return NULL;
}

int fclose(FILE *stream)
{
    if (stream == stdout || stream == stderr)
        return fflush(stream);
    return close(stream->_fileno);
}

/* What reader_available says, but the end is noted for feof. */
static size_t available(struct reader *reader)
{
    size_t count = reader_available(reader);
    if (!count)
        reader->stream._flags |= _IO_EOF_SEEN;
    return count;
}

/* glibc's inline getc calls this at the end of the buffer. */
__attribute__((noinline)) int __uflow(FILE *stream)
{
    struct reader *reader = reader_of_stream(stream);
    return reader && available(reader) ? (uint8_t)*stream->_IO_read_ptr++ : EOF;
}

PROF_INLINE int next_byte(FILE *stream)
{
    if (PROF_LIKELY(stream->_IO_read_ptr < stream->_IO_read_end))
        return (uint8_t)*stream->_IO_read_ptr++;
    return __uflow(stream);
}

int getc(FILE *stream)
{
    return next_byte(stream);
}

int getchar(void)
{
    return next_byte(libc_stdin());
}

size_t fread(void *to, size_t size, size_t count, FILE *stream)
{
    size_t wanted = size * count;
    struct reader *reader = wanted ? reader_of_stream(stream) : NULL;
    if (!reader)
        return 0;
    size_t done = reader_read(reader, to, wanted);
    if (done < wanted)
        stream->_flags |= _IO_EOF_SEEN;
    return done / size;
}

/* Takes bytes through the next delimiter, but no more than `limit` or than lie together. */
PROF_INLINE struct prof_text take_piece(struct reader *reader, int delimiter, size_t limit)
{
    size_t length = limit ? prof_min(available(reader), limit) : 0;
    const char *start = reader->stream._IO_read_ptr, *found = memchr(start, delimiter, length);
    if (found)
        length = (size_t)(found + 1 - start);
    reader->stream._IO_read_ptr += length;
    return (struct prof_text){start, length};
}

char *fgets(char *to, int size, FILE *stream)
{
    struct reader *reader = size > 0 ? reader_of_stream(stream) : NULL;
    if (!reader)
        return NULL;
    size_t length = 0;
    struct prof_text piece;
    do {
        piece = take_piece(reader, '\n', (size_t)size - 1 - length);
        memcpy(to + length, piece.bytes, piece.length);
        length += piece.length;
    } while (piece.length && to[length - 1] != '\n');
    if (!length && size > 1)
        return NULL;
    to[length] = '\0';
    return to;
}

static bool make_room(char **line, size_t *size, size_t needed)
{
    if (*line && needed <= *size)
        return true;
    size_t grown = prof_max(needed, *line ? 2 * *size : FIRST_LINE_SIZE);
    char *moved = libc_reallocate_for_program(*line, grown);
    if (moved) {
        *line = moved;
        *size = grown;
    }
    return moved;
}

ssize_t getdelim(char **line, size_t *size, int delimiter, FILE *stream)
{
    struct reader *reader = reader_of_stream(stream);
    if (!reader)
        return -1;
    size_t length = 0;
    struct prof_text piece;
    do {
        piece = take_piece(reader, delimiter, SIZE_MAX);
        if (!make_room(line, size, length + piece.length + 1))
            return -1;
        memcpy(*line + length, piece.bytes, piece.length);
        length += piece.length;
    } while (piece.length && (*line)[length - 1] != (char)delimiter);
    if (!length)
        return -1;
    (*line)[length] = '\0';
    return (ssize_t)length;
}

ssize_t getline(char **line, size_t *size, FILE *stream)
{
    return getdelim(line, size, '\n', stream);
}

int fseek(FILE *stream, long offset, int whence)
{
    if (lseek(stream->_fileno, offset, whence) < 0)
        return -1;
    stream->_flags &= ~_IO_EOF_SEEN;
    return 0;
}

long ftell(FILE *stream)
{
    const struct reader *reader = reader_of_stream(stream);
    return reader ? reader_position(reader) : lseek(stream->_fileno, 0, SEEK_CUR);
}

void rewind(FILE *stream)
{
    (void)fseek(stream, 0, SEEK_SET);
    clearerr(stream);
}

int fgetpos(FILE *stream, fpos_t *position)
{
    position->__pos = ftell(stream);
    return position->__pos < 0 ? -1 : 0;
}

int fsetpos(FILE *stream, const fpos_t *position)
{
    return fseek(stream, position->__pos, SEEK_SET);
}

int feof(FILE *stream)
{
    return (stream->_flags & _IO_EOF_SEEN) != 0;
}

int ferror(FILE *stream)
{
    return (stream->_flags & _IO_ERR_SEEN) != 0;
}

/* The console's streams are constant, and have no flag set. */
void clearerr(FILE *stream)
{
    if (stream->_flags)
        stream->_flags = 0;
}

int fileno(FILE *stream)
{
    return stream->_fileno;
}
