/* Finds export blocks in serial output, fed in pieces of any size:
 *
 *     ==TICKPROF-BEGIN 1 profile.svg==
 *     |<base64 of up to 57 bytes>
 *     ==TICKPROF-END profile.svg <length> <crc32>==
 *
 * Anything may precede each of these on its line, and other lines may come between them.
 * The input is not trusted: a name is only reported good if it is a plain file name. */
#ifndef HOST_BLOCK_H
#define HOST_BLOCK_H

#include "profiler/host/buffer.h"
#include "profiler/host/encoding.h"

#define BLOCK_BEGIN "==TICKPROF-BEGIN "

enum {
    BLOCK_MAX_NAME = 64
};

struct block {
    char name[BLOCK_MAX_NAME + 2]; /* one more than is allowed, to tell a long name */
    size_t first_line;
    struct buffer content;
    bool is_cancelled;
    const char *damage; /* NULL for a good block */
};

/* Zero it, then set the first two. */
struct block_reader {
    void (*found)(void *context, const struct block *block);
    void *context;

    bool is_inside, follows_block;
    struct block block;

    struct buffer line; /* so far, without escapes and control characters */
    size_t lines_ended;
    enum escape_state escape;
    bool after_return, last_was_block;
};

enum block_step {
    BLOCK_MID_LINE,
    BLOCK_OTHER_LINE, /* the byte ended a line that is no part of a block */
    BLOCK_OWN_LINE
};

enum block_step block_reader_step(struct block_reader *reader, char byte);

/* True if the line so far may yet turn out to be data, or the library's notice after a block. */
bool block_reader_may_own_line(const struct block_reader *reader);

/* Reports a block that is under way as cut short. */
void block_reader_cut(struct block_reader *reader);

/* Reads a last line that has no end, cuts, and frees the reader's memory. */
void block_reader_finish(struct block_reader *reader);

void block_print_damage(const struct block *block);

#endif
