#include "profiler/host/result/block_data.h"

#include <zlib.h>

enum {
    BASE64_GROUP = 4,
    FULL_LINE = BLOCK_LINE_BYTES / 3 * BASE64_GROUP
};

struct data_line {
    char digits[FULL_LINE + 1];
    bool is_joined; /* the one before it, with what may be its wrapped end */
};

struct block_data block_data_new(void)
{
    return (struct block_data){.lines = g_array_new(false, false, sizeof(struct data_line))};
}

void block_data_clear(struct block_data *data)
{
    g_array_set_size(data->lines, 0);
    data->may_continue = false;
}

void block_data_free(struct block_data *data)
{
    g_array_unref(data->lines);
}

static const struct data_line *line_at(const struct block_data *data, size_t index)
{
    return &g_array_index(data->lines, struct data_line, index);
}

bool block_data_add(struct block_data *data, const char *line)
{
    const char *bar = strrchr(line, '|'), *text = bar ? bar + 1 : line + strspn(line, " ");
    size_t length = strspn(text, ALPHANUMERICS "+/=");
    bool is_joined = !bar && data->may_continue;
    const char *start = is_joined ? line_at(data, data->lines->len - 1)->digits : "";
    size_t whole = strlen(start) + length;
    data->may_continue = false;
    if (!(bar || is_joined) || whole > FULL_LINE || text[length + strspn(text + length, " ")])
        return false;

    struct data_line added = {.is_joined = is_joined};
    memcpy(stpcpy(added.digits, start), text, length);
    g_array_append_val(data->lines, added);
    data->may_continue = whole < FULL_LINE;
    return bar == line || whole == FULL_LINE;
}

static void append_decoded(GString *content, const struct data_line *line)
{
    guchar bytes[BLOCK_LINE_BYTES + 3];
    gint state = 0;
    guint saved = 0;
    size_t digits = strlen(line->digits);
    if (digits % BASE64_GROUP == 0)
        g_string_append_len(
            content, (const char *)bytes,
            (gssize)g_base64_decode_step(line->digits, digits, bytes, &state, &saved));
}

static uint64_t checksum_from(uint64_t earlier, const GString *content, size_t start)
{
    return crc32_z(earlier, (const Bytef *)content->str + start, content->len - start);
}

/* All lines but a block's last are full, and any short one after those may be the last. */
static bool decode_full_lines(const struct block_data *data, size_t first, uint64_t length,
                              uint64_t checksum, GString *content)
{
    size_t rest = first;
    g_string_truncate(content, 0);
    for (size_t i = first; i < data->lines->len; i++) {
        if (strlen(line_at(data, i)->digits) == FULL_LINE) {
            append_decoded(content, line_at(data, i));
            rest = i + 1;
        }
    }
    size_t full_length = content->len;
    uint64_t so_far = checksum_from(0, content, 0);
    while (content->len != length || checksum_from(so_far, content, full_length) != checksum) {
        if (rest == data->lines->len)
            return false;
        append_decoded(g_string_truncate(content, full_length), line_at(data, rest++));
    }
    return true;
}

const char *block_data_decode(const struct block_data *data, size_t first, uint64_t length,
                              uint64_t checksum, GString *content)
{
    if (decode_full_lines(data, first, length, checksum, content))
        return NULL;
    /* The format lets another writer use shorter lines. */
    g_string_truncate(content, 0);
    for (size_t i = first; i < data->lines->len; i++)
        if (!line_at(data, i)->is_joined)
            append_decoded(content, line_at(data, i));
    if (content->len != length)
        return "its length is wrong: lines were lost, doubled, wrapped or mixed with other output";
    return checksum_from(0, content, 0) == checksum ? NULL : "its checksum is wrong";
}
