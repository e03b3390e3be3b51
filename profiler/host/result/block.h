/* Finds export blocks in serial output, fed in pieces of any size:
 *
 *     ==TICKPROF-BEGIN 1 profile.svg==
 *     |<base64 of up to 57 bytes>
 *     ==TICKPROF-END profile.svg <length> <crc32>==
 *     ==TICKPROF== <a notice of where the block went, for a user who has no launcher>
 *
 * Anything may precede each of these on its line, other lines may come between them, and they may
 * be wrapped. The input is not trusted: a name is only reported good if it is a plain file name. */
#ifndef HOST_BLOCK_H
#define HOST_BLOCK_H

#include "profiler/host/result/block_data.h"
#include "profiler/host/system/escape.h"

#define BLOCK_MARKER "==TICKPROF"
#define BLOCK_BEGIN BLOCK_MARKER "-BEGIN "

enum {
    BLOCK_MAX_NAME = 64
};

struct block {
    char name[BLOCK_MAX_NAME + 2]; /* one more than is allowed, to tell a long name */
    size_t first_line;
    GString *content;
    bool is_cancelled;
    bool has_lost_name; /* to damage, so it may have been any export */
    bool is_name_cut;   /* `name` is only its start */
    const char *damage; /* NULL for a good block */
};

typedef void block_handler(void *context, const struct block *block);

struct block_reader {
    block_handler *found;
    void *context;

    bool is_inside;  /* a block is under way, or so it seems */
    GArray *markers; /* those that no END has settled yet */
    struct block_data data;

    GString *line;     /* so far, without escapes and control characters */
    GString *unclosed; /* the line before, if it ended in part of a marker */
    size_t lines_ended, marker_line;
    enum escape_state escape;
    bool after_return, last_was_block;
};

enum block_step {
    BLOCK_MID_LINE,
    BLOCK_OTHER_LINE, /* the byte ended a line that is no part of a block */
    BLOCK_OWN_LINE
};

struct block_reader block_reader_new(block_handler *found, void *context);
enum block_step block_reader_step(struct block_reader *reader, char byte);

/* The name of the block that is under way, or NULL, and about how much of it has come. */
const char *block_reader_progress(const struct block_reader *reader, size_t *bytes);

/* Reports a block that is under way as cut short. */
void block_reader_cut(struct block_reader *reader);

/* Reads a last line that has no end, cuts, and frees the reader's memory. */
void block_reader_finish(struct block_reader *reader);

void block_print_damage(const struct block *block);

#endif
