/* As much of Protocol Buffers' encoding as profile.proto needs. */
#ifndef PROF_EXPORT_PROTOBUF_H
#define PROF_EXPORT_PROTOBUF_H

#include "profiler/export/stream.h"

/* The longest is a sample: its ids of up to 5 bytes each, two values and three labels. */
#define PROF_MAX_MESSAGE ((PROF_MAX_DEPTH + 2) * 5 + 96)

/* Fields of the outermost message, collected until their length is known. */
struct prof_message {
    uint32_t length;
    uint8_t bytes[PROF_MAX_MESSAGE];
};

void prof_message_varint(struct prof_message *message, uint64_t value);

/* A field of 0 is left out, which means the same. */
void prof_message_number(struct prof_message *message, uint32_t field, uint64_t value);

/* Between these two goes a nested message or a packed list. The first returns the second's mark. */
uint32_t prof_message_begin(struct prof_message *message, uint32_t field);
void prof_message_end(struct prof_message *message, uint32_t mark);

/* Writes what has been collected, and starts afresh. */
void prof_message_send(struct prof_message *message, struct prof_stream *stream);

/* Writes a string field of any length. The message must be empty. */
void prof_message_send_string(struct prof_message *message, struct prof_stream *stream,
                              uint32_t field, const char *string);

#endif
