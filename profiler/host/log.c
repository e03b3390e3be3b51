/* From a log's bytes to the block reader. */
#include "profiler/host/log.h"

bool log_read(FILE *log, struct block_reader *reader)
{
    struct decoder decoder = {0};
    struct buffer text = {0};
    for (bool has_ended = false; !has_ended;) {
        char chunk[BUFSIZ];
        size_t count = fread(chunk, 1, sizeof chunk, log);
        decoder_feed(&decoder, chunk, count, &text);
        has_ended = count < sizeof chunk;
        if (has_ended)
            decoder_finish(&decoder, &text);
        for (size_t i = 0; i < text.length; i++)
            block_reader_step(reader, text.bytes[i]);
        buffer_clear(&text);
    }
    buffer_free(&text);
    block_reader_finish(reader);
    return !ferror(log);
}
