#include "profiler/export/stream.h"

#include "profiler/core/library.h"
#include "profiler/core/memory.h"

static void write_block_text(void *unused, const char *bytes, size_t count)
{
    (void)unused;
    (prof_host.write_export ? prof_host.write_export : prof_host.write)(bytes, count);
}

PROF_FORMAT(1) static void write_block_marker(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    prof_format(write_block_text, NULL, format, arguments);
    va_end(arguments);
}

struct prof_stream *prof_stream_open(const char *name)
{
    struct prof_stream *stream = prof_scratch(1, sizeof *stream);
    if (!stream)
        return NULL;
    stream->name = name;
    stream->crc = UINT32_MAX;
    write_block_marker("==TICKPROF-BEGIN %u %s==\n", PROF_BLOCK_VERSION, name);
    return stream;
}

/* zlib's CRC-32, four bits at a time, which keeps the table small. */
static uint32_t crc_with_byte(uint32_t crc, uint8_t byte)
{
    static const uint32_t remainders[16] = {0x00000000, 0x1DB71064, 0x3B6E20C8, 0x26D930AC,
                                            0x76DC4190, 0x6B6B51F4, 0x4DB26158, 0x5005713C,
                                            0xEDB88320, 0xF00F9344, 0xD6D6A3E8, 0xCB61B38C,
                                            0x9B64C2B0, 0x86D3D2D4, 0xA00AE278, 0xBDBDF21C};
    crc ^= byte;
    crc = crc >> 4 ^ remainders[crc & 15];
    return crc >> 4 ^ remainders[crc & 15];
}

static void write_pending_line(struct prof_stream *stream)
{
    static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t count = stream->pending_count;
    char *next = stream->line;

    *next++ = '|';
    for (uint32_t at = 0; at < count; at += 3) {
        uint32_t group = 0;
        for (uint32_t i = at; i < at + 3; i++)
            group = group << 8 | (i < count ? stream->pending[i] : 0);
        for (uint32_t digit = 0; digit < 4; digit++)
            *next++ = (char)(at + digit <= count ? base64[group >> (18 - 6 * digit) & 63] : '=');
    }
    *next++ = '\n';
    write_block_text(NULL, stream->line, (size_t)(next - stream->line));
    stream->pending_count = 0;
}

void prof_stream_write(struct prof_stream *stream, const void *bytes, size_t count)
{
    for (const uint8_t *byte = bytes; count > 0 && !stream->cancelled; byte++, count--) {
        stream->crc = crc_with_byte(stream->crc, *byte);
        stream->length++;
        stream->pending[stream->pending_count++] = *byte;
        if (stream->pending_count == PROF_BLOCK_LINE_BYTES) {
            write_pending_line(stream);
            stream->cancelled = prof_cancelled();
        }
    }
}

void prof_stream_put(struct prof_stream *stream, const char *string)
{
    prof_stream_write(stream, string, prof_text_of(string).length);
}

static void write_formatted_to_stream(void *stream, const char *bytes, size_t count)
{
    prof_stream_write(stream, bytes, count);
}

void prof_stream_print(struct prof_stream *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    prof_format(write_formatted_to_stream, stream, format, arguments);
    va_end(arguments);
}

enum prof_status prof_stream_close(struct prof_stream *stream)
{
    if (stream->cancelled) {
        /* With no length and checksum, no reader can take the part for the whole. */
        write_block_marker("==TICKPROF-END %s cancelled==\n", stream->name);
        return prof_fail(PROF_ERROR_CANCELLED, "%s was cancelled part way; the samples are kept",
                         stream->name);
    }
    if (stream->pending_count)
        write_pending_line(stream);
    write_block_marker("==TICKPROF-END %s %lu %08x==\n", stream->name, stream->length,
                       ~stream->crc);
    prof_print("Sent %s (%lu bytes) to the %s.\n", stream->name, stream->length,
               prof_host.write_export ? "serial port" : "console");
    prof_print(PROF_DIM "To save it from a log of that output: tickprof extract LOG" PROF_PLAIN
                        "\n");
    return PROF_OK;
}
