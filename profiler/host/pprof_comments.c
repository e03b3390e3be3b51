/* Just enough of the protocol buffer format to find pprof's comments. */
#include "profiler/host/pprof_comments.h"

#include <stdint.h>
#include <stdlib.h>

enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
    WIRE_BITS = 3,
    FIELD_STRING_TABLE = 6,
    FIELD_COMMENT = 13
};

struct span {
    const uint8_t *at, *end;
};

static bool read_varint(struct span *span, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && span->at < span->end; shift += 7) {
        uint8_t byte = *span->at++;
        *value |= (uint64_t)(byte & 0x7F) << shift;
        if (!(byte & 0x80))
            return true;
    }
    return false;
}

/* A number's content is its own bytes, so that a lone number reads like a packed list of one. */
static bool read_field(struct span *message, uint64_t *field, struct span *content)
{
    uint64_t key, value;
    if (!read_varint(message, &key))
        return false;
    *field = key >> WIRE_BITS;
    uint64_t wire = key & ((1U << WIRE_BITS) - 1);
    content->at = message->at;
    if ((wire != WIRE_VARINT && wire != WIRE_BYTES) || !read_varint(message, &value))
        return false;
    if (wire == WIRE_BYTES) {
        if (value > (uint64_t)(message->end - message->at))
            return false;
        content->at = message->at;
        message->at += value;
    }
    content->end = message->at;
    return true;
}

void pprof_read_comments(const struct buffer *file, struct buffer *lines)
{
    const uint8_t *bytes = (const uint8_t *)file->bytes;
    struct span whole = {bytes, bytes + file->length}, content, *strings = NULL;
    size_t count = 0;
    uint64_t field, index;
    for (struct span rest = whole; read_field(&rest, &field, &content);) {
        if (field != FIELD_STRING_TABLE)
            continue;
        strings = resize_array(strings, count + 1, sizeof *strings);
        strings[count++] = content;
    }
    for (struct span rest = whole; read_field(&rest, &field, &content);) {
        while (field == FIELD_COMMENT && read_varint(&content, &index) && index < count) {
            buffer_add(lines, strings[index].at, (size_t)(strings[index].end - strings[index].at));
            buffer_add(lines, "\n", 1);
        }
    }
    free(strings);
}
