/* Just enough of the protocol buffer format to read and add pprof's comments. */
#include "profiler/host/result/pprof_comments.h"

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

static struct span span_of(const GString *file)
{
    return (struct span){(const uint8_t *)file->str, (const uint8_t *)file->str + file->len};
}

static GPtrArray *read_strings(const GString *file)
{
    GPtrArray *strings = g_ptr_array_new_with_free_func(g_free);
    struct span content;
    uint64_t field;
    for (struct span rest = span_of(file); read_field(&rest, &field, &content);)
        if (field == FIELD_STRING_TABLE)
            g_ptr_array_add(strings, g_strndup((const char *)content.at, content.end - content.at));
    return strings;
}

bool pprof_read_comments(const GString *file, GString *lines)
{
    g_autoptr(GPtrArray) strings = read_strings(file);
    struct span content;
    uint64_t field, index;
    for (struct span rest = span_of(file); rest.at < rest.end;) {
        if (!read_field(&rest, &field, &content))
            return false;
        while (field == FIELD_COMMENT && read_varint(&content, &index)) {
            if (index >= strings->len)
                return false;
            g_string_append_printf(lines, "%s\n", g_strdelimit(strings->pdata[index], "\r\n", ' '));
        }
    }
    return true;
}

static void append_varint(GString *file, uint64_t value)
{
    for (; value > 0x7F; value >>= 7)
        g_string_append_c(file, (char)(value | 0x80));
    g_string_append_c(file, (char)value);
}

void pprof_add_comment(GString *file, const char *comment)
{
    g_autoptr(GPtrArray) strings = read_strings(file);
    append_varint(file, FIELD_STRING_TABLE << WIRE_BITS | WIRE_BYTES);
    append_varint(file, strlen(comment));
    g_string_append(file, comment);
    append_varint(file, FIELD_COMMENT << WIRE_BITS | WIRE_VARINT);
    append_varint(file, strings->len);
}
