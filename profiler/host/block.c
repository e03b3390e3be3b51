/* The reader of export blocks. */
#include "profiler/host/block.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define BLOCK_END "==TICKPROF-END "
#define BLOCK_VERSION "1 "
#define MARKER_CLOSE "=="
#define ALPHANUMERICS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define BASE64_DIGITS ALPHANUMERICS "+/"

enum {
    BASE64_GROUP = 4,
    BASE64_BITS = 6,
    MAX_LINE = 4096 /* of a longer line, the end is kept */
};

/* After a block the library says where it went, which is not true of one that is saved. */
static const char *const notices[] = {"Sent ", "To save it "};

static bool is_notice(const struct buffer *line, bool is_whole)
{
    for (size_t i = 0; i < sizeof notices / sizeof *notices; i++)
        if (starts_with(line->bytes, notices[i]) ||
            (!is_whole && starts_with(notices[i], line->bytes)))
            return true;
    return false;
}

bool block_reader_may_own_line(const struct block_reader *reader)
{
    return reader->is_inside || (reader->follows_block && is_notice(&reader->line, false));
}

static bool is_plain_name(const char *name)
{
    size_t length = strspn(name, ALPHANUMERICS "._-");
    return isalnum((unsigned char)name[0]) && !name[length] && length <= BLOCK_MAX_NAME;
}

static void open_block(struct block_reader *reader, const char *name, size_t name_length)
{
    struct block *block = &reader->block;
    snprintf(block->name, sizeof block->name, "%.*s", (int)name_length, name);
    block->first_line = reader->lines_ended + 1;
    block->damage = NULL;
    block->is_cancelled = false;
    buffer_clear(&block->content);
    reader->is_inside = true;
}

static void close_block(struct block_reader *reader, const char *damage)
{
    if (!reader->block.damage)
        reader->block.damage = damage;
    reader->is_inside = false;
    reader->found(reader->context, &reader->block);
}

void block_reader_cut(struct block_reader *reader)
{
    if (reader->is_inside)
        close_block(reader, "it is cut short");
}

static void read_begin(struct block_reader *reader, const char *text)
{
    block_reader_cut(reader);
    const char *space = strchr(text, ' ');
    const char *name = space ? space + 1 : text;
    const char *close = strstr(name, MARKER_CLOSE);
    open_block(reader, name, close ? (size_t)(close - name) : strlen(name));
    if (!close)
        reader->block.damage = "its first line is damaged";
    else if (!starts_with(text, BLOCK_VERSION))
        reader->block.damage = "its format is not version 1; a newer tickprof may read it";
    else if (!is_plain_name(reader->block.name))
        reader->block.damage = "its name is not a plain file name";
}

/* `text` is " <length> <crc32>==". */
static const char *find_damage(const struct buffer *content, const char *text)
{
    char *end;
    unsigned long long length = strtoull(text, &end, 10);
    unsigned long long checksum = strtoull(end, &end, 16);
    if (!starts_with(end, MARKER_CLOSE))
        return "its last line is damaged";
    if (length != content->length)
        return "its length is wrong: lines were lost, doubled or changed";
    if (checksum != crc32_z(0, (const Bytef *)content->bytes, content->length))
        return "its checksum is wrong";
    return NULL;
}

static void read_end(struct block_reader *reader, const char *text)
{
    struct block *block = &reader->block;
    size_t name_length = strcspn(text, " ");
    bool is_same = name_length == strlen(block->name) && starts_with(text, block->name);
    if (reader->is_inside && (is_same || block->damage)) {
        const char *rest = text + name_length;
        block->is_cancelled = starts_with(rest, " cancelled");
        close_block(reader,
                    block->is_cancelled ? "it was cancelled" : find_damage(&block->content, rest));
        return;
    }
    block_reader_cut(reader);
    open_block(reader, text, name_length);
    close_block(reader, "its start is missing");
}

/* Returns false, and adds nothing, unless the whole text is base64. */
static bool read_base64(struct buffer *content, const char *text)
{
    size_t digits = strspn(text, BASE64_DIGITS);
    size_t length = digits + strspn(text + digits, "=");
    if (!digits || length % BASE64_GROUP || text[length + strspn(text + length, " ")])
        return false;
    uint32_t bits = 0, bit_count = 0;
    for (size_t i = 0; i < digits; i++) {
        static const char alphabet[] = BASE64_DIGITS;
        bits = bits << BASE64_BITS | (uint32_t)(strchr(alphabet, text[i]) - alphabet);
        bit_count += BASE64_BITS;
        if (bit_count >= 8) {
            bit_count -= 8;
            uint8_t byte = (uint8_t)(bits >> bit_count);
            buffer_add(content, &byte, 1);
        }
    }
    return true;
}

static bool read_line(struct block_reader *reader, const char *line)
{
    const char *end = strstr(line, BLOCK_END);
    if (end)
        read_end(reader, end + strlen(BLOCK_END));
    const char *begin = strstr(line, BLOCK_BEGIN);
    if (begin)
        read_begin(reader, begin + strlen(BLOCK_BEGIN));
    reader->follows_block = end || (reader->follows_block && is_notice(&reader->line, true));
    if (begin || reader->follows_block)
        return true;
    const char *bar = strrchr(line, '|');
    return reader->is_inside && bar && read_base64(&reader->block.content, bar + 1);
}

static enum block_step end_line(struct block_reader *reader, char byte)
{
    /* The LF of a CRLF shares its line's fate. */
    if (reader->line.length)
        reader->last_was_block = read_line(reader, reader->line.bytes);
    else if (!reader->after_return)
        reader->last_was_block = false;
    buffer_clear(&reader->line);
    reader->after_return = byte == '\r';
    reader->lines_ended += byte == '\n';
    return reader->last_was_block ? BLOCK_OWN_LINE : BLOCK_OTHER_LINE;
}

enum block_step block_reader_step(struct block_reader *reader, char byte)
{
    if (escape_step(&reader->escape, byte))
        return BLOCK_MID_LINE;
    if (byte == '\r' || byte == '\n')
        return end_line(reader, byte);
    if (reader->line.length == MAX_LINE)
        buffer_drop_front(&reader->line, MAX_LINE / 2);
    /* Dropping zero bytes also reads UTF-16 that has no mark, or was appended to a log. */
    if (byte == '\t')
        buffer_add(&reader->line, " ", 1);
    else if (byte >= ' ' && byte <= '~')
        buffer_add(&reader->line, &byte, 1);
    return BLOCK_MID_LINE;
}

void block_reader_finish(struct block_reader *reader)
{
    end_line(reader, '\n');
    block_reader_cut(reader);
    buffer_free(&reader->line);
    buffer_free(&reader->block.content);
}

void block_print_damage(const struct block *block)
{
    print_error("%s (line %zu) was not saved: %s", block->name, block->first_line, block->damage);
}
