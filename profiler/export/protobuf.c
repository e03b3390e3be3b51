#include "profiler/export/protobuf.h"

#include "profiler/export/names.h"

#define PROF_WIRE_VARINT 0
#define PROF_WIRE_BYTES 2
#define PROF_VARINT_MORE 0x80

void prof_message_varint(struct prof_message *message, uint64_t value)
{
    for (; value >= PROF_VARINT_MORE; value >>= 7)
        message->bytes[message->length++] = (uint8_t)(value | PROF_VARINT_MORE);
    message->bytes[message->length++] = (uint8_t)value;
}

void prof_message_number(struct prof_message *message, uint32_t field, uint64_t value)
{
    if (value == 0)
        return;
    prof_message_varint(message, field << 3 | PROF_WIRE_VARINT);
    prof_message_varint(message, value);
}

uint32_t prof_message_begin(struct prof_message *message, uint32_t field)
{
    prof_message_varint(message, field << 3 | PROF_WIRE_BYTES);
    return message->length++;
}

void prof_message_end(struct prof_message *message, uint32_t mark)
{
    uint32_t length = message->length - mark - 1;
    /* One byte was set aside for the length, and no message needs more than two. */
    bool grows = length >= PROF_VARINT_MORE;
    if (grows)
        __builtin_memmove(message->bytes + mark + 2, message->bytes + mark + 1, length);
    message->length = mark;
    prof_message_varint(message, length);
    message->length += length;
}

void prof_message_send(struct prof_message *message, struct prof_stream *stream)
{
    prof_stream_write(stream, message->bytes, message->length);
    message->length = 0;
}

void prof_message_send_string(struct prof_message *message, struct prof_stream *stream,
                              uint32_t field, const char *string)
{
    prof_message_varint(message, field << 3 | PROF_WIRE_BYTES);
    prof_message_varint(message, prof_stream_text(NULL, prof_text_of(string), PROF_SYNTAX_PLAIN));
    prof_message_send(message, stream);
    prof_stream_name(stream, string, PROF_SYNTAX_PLAIN);
}
