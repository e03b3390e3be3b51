/* A file that a run has open. A descriptor and its stream are one thing, with one position.
 *
 * The whole file is the stream's buffer, from _IO_read_base to _IO_read_end, and _IO_read_ptr is
 * the position: so glibc's inline getc, feof and ferror work as they are. While ungetc has put back
 * bytes that differ from the file's, those two pointers are in `pushed` instead. */
#ifndef KERNEL_LIBC_READER_H
#define KERNEL_LIBC_READER_H

#include "kernel/drivers/input_files.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#define MAX_DESCRIPTORS 64
#define MAX_PUSHED 16

enum reader_state {
    READER_CLOSED,
    READER_UNUSED, /* standard input, until the program first needs it */
    READER_OPEN
};

struct reader {
    FILE stream; /* first, so that each is the other's address */
    enum reader_state state;
    const struct prof_input *file; /* NULL if no standard input was given */
    size_t size;
    char *after_pushed; /* the position in the file while `pushed` is read, and else NULL */
    char pushed[MAX_PUSHED];
};

/* These two return NULL and set errno if it is not open for reading. */
struct reader *reader_of_descriptor(int descriptor);
struct reader *reader_of_stream(FILE *stream);

/* As open, but on the descriptor `wanted` unless that is negative. NULL, with errno, if it fails.
 */
struct reader *reader_open(const char *path, int flags, int wanted);

/* How many bytes can be read at _IO_read_ptr. 0 only at the end. */
size_t reader_available(struct reader *reader);

/* The byte so far ahead, or EOF. */
int reader_peek(const struct reader *reader, size_t ahead);

/* Steps over bytes that reader_peek has shown. */
void reader_skip(struct reader *reader, size_t count);

/* Returns how many bytes it copied. */
size_t reader_read(struct reader *reader, void *to, size_t count);

off_t reader_position(const struct reader *reader);
off_t reader_seek(struct reader *reader, off_t offset, int whence);

#endif
