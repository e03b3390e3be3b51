#include "profiler/export/protobuf.h"

#include "profiler/export/escape.h"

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
    if (length >= PROF_VARINT_MORE)
        __builtin_memmove(message->bytes + mark + 2, message->bytes + mark + 1, length);
    message->length = mark;
    prof_message_varint(message, length);
    message->length += length;
}

void prof_message_send(struct prof_message *message)
{
    prof_put_bytes(message->out, message->bytes, message->length);
    message->length = 0;
}

void prof_message_send_string(struct prof_message *message, uint32_t field, const char *string)
{
    prof_message_varint(message, field << 3 | PROF_WIRE_BYTES);
    prof_message_varint(message, prof_put_escaped(NULL, prof_text_of(string), PROF_SYNTAX_PLAIN));
    prof_message_send(message);
    prof_put_name(message->out, string, PROF_SYNTAX_PLAIN);
}
