/* The base64 lines of export blocks, and the file that they hold.
 *
 * A log may have foreign lines that look like data, as "flags=RX|DONE" does, and a terminal may
 * have wrapped the real ones. So lines are only gathered, and a block's length and checksum then
 * tell which are its own. */
#ifndef HOST_BLOCK_DATA_H
#define HOST_BLOCK_DATA_H

#include "profiler/host/system/message.h"

#define ALPHANUMERICS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS

enum {
    BLOCK_LINE_BYTES = 57
};

struct block_data {
    GArray *lines;
    bool may_continue; /* the log's last line was data, and was not full */
};

struct block_data block_data_new(void);
void block_data_clear(struct block_data *data);
void block_data_free(struct block_data *data);

/* Takes any line of the log. True if it is surely data, and not a foreign line. */
bool block_data_add(struct block_data *data, const char *line);

/* Sets `content` to the file in the lines from `first` on. Returns NULL, or what is wrong. */
const char *block_data_decode(const struct block_data *data, size_t first, uint64_t length,
                              uint64_t checksum, GString *content);

#endif
