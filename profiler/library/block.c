#include "profiler/library/block.h"

#include "profiler/base/hash.h"
#include "profiler/base/port.h"

#define PROF_BLOCK_VERSION 1
#define PROF_BLOCK_LINE_BYTES 57

static struct block_writer {
    struct prof_sink sink;
    const char *name;
    uint64_t length;
    uint32_t crc;
    uint32_t pending_count;
    char first_line[64]; /* made early, to keep the formatter off an export's deep stack */
    bool cancelled;      /* all further bytes are dropped */
    uint8_t pending[PROF_BLOCK_LINE_BYTES];
} block_writer;

static void write_to_serial(struct prof_sink *sink, const char *bytes, size_t count)
{
    (void)sink;
    (prof_port.write_export ? prof_port.write_export : prof_port.write)(bytes, count);
}

static struct prof_sink serial_sink = {.write = write_to_serial};

static void send_pending_line(struct block_writer *block)
{
    static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (block->length == 0)
        write_to_serial(NULL, block->first_line, prof_text_of(block->first_line).length);

    uint32_t count = block->pending_count;
    char line[PROF_BLOCK_LINE_BYTES / 3 * 4 + 2];
    char *next = line;
    *next++ = '|';
    for (uint32_t at = count; at % 3; at++)
        block->pending[at] = 0;
    for (const uint8_t *bytes = block->pending; bytes < block->pending + count; bytes += 3) {
        uint32_t group = (uint32_t)(bytes[0] << 16 | bytes[1] << 8 | bytes[2]);
        *next++ = base64[group >> 18];
        *next++ = base64[group >> 12 & 63];
        *next++ = base64[group >> 6 & 63];
        *next++ = base64[group & 63];
    }
    for (uint32_t at = count; at % 3; at++)
        next[(int32_t)(at % 3) - 3] = '=';
    *next++ = '\n';
    if (count)
        write_to_serial(NULL, line, (size_t)(next - line));
    block->crc = prof_crc32(block->crc, block->pending, count);
    block->length += count;
    block->pending_count = 0;
}

static void write_to_block(struct prof_sink *sink, const char *bytes, size_t count)
{
    struct block_writer *block = (struct block_writer *)sink;
    for (size_t i = 0; i < count && !block->cancelled; i++) {
        block->pending[block->pending_count++] = (uint8_t)bytes[i];
        if (block->pending_count == PROF_BLOCK_LINE_BYTES) {
            send_pending_line(block);
            block->cancelled = prof_cancelled(&prof_console);
        }
    }
}

static bool block_was_cancelled(const struct prof_sink *sink)
{
    return ((const struct block_writer *)sink)->cancelled;
}

struct prof_sink *prof_block_open(const char *name)
{
    block_writer = (struct block_writer){
        .sink = {.write = write_to_block, .cancelled = block_was_cancelled}, .name = name};
    prof_format_string(block_writer.first_line, sizeof block_writer.first_line,
                       "==TICKPROF-BEGIN %u %s==\n", PROF_BLOCK_VERSION, name);
    return &block_writer.sink;
}

enum prof_status prof_block_close(struct prof_sink *file)
{
    struct block_writer *block = (struct block_writer *)file;
    if (block->cancelled) {
        /* With no length and checksum, no reader can take the part for the whole. */
        prof_put(&serial_sink, "==TICKPROF-END %s cancelled==\n", block->name);
        return prof_fail(PROF_ERROR_CANCELLED, "%s was cancelled part way; the samples are kept",
                         block->name);
    }
    send_pending_line(block);
    prof_put(&serial_sink, "==TICKPROF-END %s %lu %08x==\n", block->name, block->length,
             block->crc);
    /* The marker lets the launcher hide these lines when it saves the file itself. */
    prof_print("==TICKPROF== Sent %s (%lu bytes) to the %s.\n", block->name, block->length,
               prof_port.write_export ? "serial port" : "console");
    prof_print("==TICKPROF== To save it from a log of that output: tickprof extract LOG\n");
    return PROF_OK;
}
