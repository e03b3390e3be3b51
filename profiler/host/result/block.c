/* The reader of export blocks.
 *
 * A marker may be only text, as in the name of a task. So markers wait in a list until an END gives
 * a whole file, and those inside that block were text. The others are reported as damaged blocks
 * if they are believed: if one ends its line, or data follows it. */
#include "profiler/host/result/block.h"

#define BLOCK_END BLOCK_MARKER "-END "
#define BLOCK_NOTICE BLOCK_MARKER "== "
#define BLOCK_VERSION "1 "
#define MARKER_CLOSE "=="
#define REST_OF_BEGIN "^[0-9]*( [^ =]*=?=?)? *$" /* whole or cut, with nothing after it */

enum {
    MAX_LINE = 4096, /* of a longer line, the end is kept */
    MAX_MARKERS = 64
};

struct marker {
    struct block block;
    size_t first_data; /* an index of the data lines */
    bool is_believed;
};

struct block_reader block_reader_new(block_handler *found, void *context)
{
    return (struct block_reader){found,
                                 context,
                                 .markers = g_array_new(false, false, sizeof(struct marker)),
                                 .data = block_data_new(),
                                 .line = g_string_new(""),
                                 .unclosed = g_string_new("")};
}

static bool is_plain_name(const char *name)
{
    size_t length = strspn(name, ALPHANUMERICS "._-");
    return g_ascii_isalnum(name[0]) && !name[length] && length <= BLOCK_MAX_NAME;
}

static struct marker *marker_at(const struct block_reader *reader, size_t index)
{
    return &g_array_index(reader->markers, struct marker, index);
}

static struct marker *last_marker(const struct block_reader *reader)
{
    return reader->markers->len ? marker_at(reader, reader->markers->len - 1) : NULL;
}

const char *block_reader_progress(const struct block_reader *reader, size_t *bytes)
{
    for (size_t i = reader->markers ? reader->markers->len : 0; i-- > 0;) {
        const struct marker *marker = marker_at(reader, i);
        *bytes = (reader->data.lines->len - marker->first_data) * BLOCK_LINE_BYTES;
        if (marker->is_believed)
            return marker->block.name;
    }
    return NULL;
}

/* Reports the first `count` markers as damaged blocks, and forgets all. */
static void close_markers(struct block_reader *reader, size_t count)
{
    g_autoptr(GString) nothing = g_string_new("");
    for (size_t i = 0; i < count; i++) {
        struct block block = marker_at(reader, i)->block;
        block.content = nothing;
        block.damage = block.damage ? block.damage : "it is cut short";
        if (marker_at(reader, i)->is_believed)
            reader->found(reader->context, &block);
    }
    g_array_set_size(reader->markers, 0);
    block_data_clear(&reader->data);
    reader->is_inside = false;
}

static struct marker *add_marker(struct block_reader *reader, const char *name, size_t length)
{
    if (reader->markers->len == MAX_MARKERS)
        close_markers(reader, MAX_MARKERS);
    struct marker marker = {.block.first_line = reader->marker_line,
                            .first_data = reader->data.lines->len};
    snprintf(marker.block.name, sizeof marker.block.name, "%.*s", (int)length, name);
    g_array_append_val(reader->markers, marker);
    return last_marker(reader);
}

static void read_begin(struct block_reader *reader, const char *text)
{
    const char *space = strchr(text, ' ');
    const char *name = space ? space + 1 : text + strlen(text);
    const char *close = strstr(name, MARKER_CLOSE);
    struct marker *marker =
        add_marker(reader, name, close ? (size_t)(close - name) : strcspn(name, "= "));
    struct block *block = &marker->block;
    block->is_name_cut = !close;
    block->has_lost_name = !close || !is_plain_name(block->name);
    if (!close)
        block->damage = "its first line is damaged";
    else if (!g_str_has_prefix(text, BLOCK_VERSION))
        block->damage = "its format is not version 1; a newer tickprof may read it";
    else if (!is_plain_name(block->name))
        block->damage = "its name is not a plain file name";
    marker->is_believed = g_regex_match_simple(REST_OF_BEGIN, text, 0, 0);
    reader->is_inside |= marker->is_believed;
}

/* What follows the name in an END: " <length> <crc32>==", or " cancelled==". */
struct ending {
    uint64_t length, checksum;
    bool is_whole, is_cancelled;
};

static struct ending parse_ending(const char *text)
{
    char *end;
    struct ending ending = {.length = strtoull(text, &end, 10),
                            .is_cancelled = g_str_has_prefix(text, " cancelled")};
    ending.checksum = strtoull(end, &end, 16);
    ending.is_whole = end != text && g_str_has_prefix(end, MARKER_CLOSE);
    return ending;
}

static struct block decode_block(const struct block_reader *reader, const struct marker *marker,
                                 struct ending ending, GString *content)
{
    struct block block = marker->block;
    block.content = content;
    block.is_cancelled = ending.is_cancelled;
    if (!block.damage)
        block.damage = ending.is_cancelled ? "it was cancelled"
                       : !ending.is_whole
                           ? "its last line is damaged"
                           : block_data_decode(&reader->data, marker->first_data, ending.length,
                                               ending.checksum, content);
    return block;
}

/* Ends the block of that name whose file is whole, or else the last. False if none has the name. */
static bool end_block(struct block_reader *reader, const char *name, struct ending ending)
{
    g_autoptr(GString) content = g_string_new("");
    struct block chosen = {0};
    size_t index = SIZE_MAX;
    for (size_t i = reader->markers->len; i-- > 0 && (index == SIZE_MAX || chosen.damage);) {
        if (strcmp(marker_at(reader, i)->block.name, name) != 0)
            continue;
        struct block block = decode_block(reader, marker_at(reader, i), ending, content);
        if (index == SIZE_MAX || !block.damage) {
            chosen = block;
            index = i;
        }
    }
    if (index == SIZE_MAX)
        return false;
    close_markers(reader, index);
    reader->found(reader->context, &chosen);
    return true;
}

static bool is_any_block_open(const struct block_reader *reader)
{
    for (size_t i = 0; i < reader->markers->len; i++)
        if (!marker_at(reader, i)->block.damage)
            return true;
    return false;
}

static void read_end(struct block_reader *reader, const char *text)
{
    g_autofree char *name = g_strndup(text, strcspn(text, " "));
    struct ending ending = parse_ending(text + strlen(name));
    if (end_block(reader, name, ending))
        return;
    struct marker *last = last_marker(reader);
    bool ends_nameless_block = last && last->block.has_lost_name && last->is_believed;
    if (!ends_nameless_block && (ending.is_whole || ending.is_cancelled)) {
        last = add_marker(reader, name, strlen(name));
        last->block.damage = "its start is missing";
        last->is_believed = true;
    }
    if (!is_any_block_open(reader))
        close_markers(reader, reader->markers->len);
}

static void read_markers(struct block_reader *reader, const char *line)
{
    const char *end = strstr(line, BLOCK_END), *begin = strstr(line, BLOCK_BEGIN);
    if (end)
        read_end(reader, end + strlen(BLOCK_END));
    if (begin)
        read_begin(reader, begin + strlen(BLOCK_BEGIN));
}

static bool has_unclosed_marker(const char *line)
{
    const char *marker = g_strrstr(line, BLOCK_MARKER "-");
    return marker && !strstr(marker + strlen(BLOCK_MARKER), MARKER_CLOSE);
}

/* A marker that lacks its end may have been wrapped, so it waits for the next line. */
static void read_unclosed_marker(struct block_reader *reader, const char *next_line)
{
    GString *text = reader->unclosed;
    size_t length = text->len;
    if (!length)
        return;
    g_string_append(text, next_line);
    if (strchr(next_line, '|') || strstr(next_line, BLOCK_MARKER) || has_unclosed_marker(text->str))
        g_string_truncate(text, length);
    read_markers(reader, text->str);
    g_string_truncate(text, 0);
}

/* True if the line is a block's own. A marker beside other text may be a name, which stays. */
static bool read_line(struct block_reader *reader, const char *line)
{
    read_unclosed_marker(reader, line);
    reader->marker_line = reader->lines_ended + 1;
    if (has_unclosed_marker(line))
        g_string_assign(reader->unclosed, line);
    else
        read_markers(reader, line);
    if (last_marker(reader) && block_data_add(&reader->data, line)) {
        last_marker(reader)->is_believed = reader->is_inside = true;
        return true;
    }
    return g_str_has_prefix(line, BLOCK_NOTICE) ||
           (g_str_has_prefix(line, BLOCK_MARKER "-") && g_str_has_suffix(line, MARKER_CLOSE));
}

void block_reader_cut(struct block_reader *reader)
{
    if (!reader->found)
        return;
    read_unclosed_marker(reader, "");
    close_markers(reader, reader->markers->len);
}

static enum block_step end_line(struct block_reader *reader, char byte)
{
    /* The LF of a CRLF belongs to the line that the CR ended. */
    if (reader->line->len)
        reader->last_was_block = read_line(reader, reader->line->str);
    else if (!reader->after_return)
        reader->last_was_block = false;
    g_string_truncate(reader->line, 0);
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
    if (reader->line->len == MAX_LINE)
        g_string_erase(reader->line, 0, MAX_LINE / 2);
    /* Dropping zero bytes also reads UTF-16 that has no mark, or was appended to a log. */
    if (byte == '\t' || g_ascii_isprint(byte))
        g_string_append_c(reader->line, byte == '\t' ? ' ' : byte);
    return BLOCK_MID_LINE;
}

void block_reader_finish(struct block_reader *reader)
{
    end_line(reader, '\n');
    block_reader_cut(reader);
    g_string_free(reader->line, true);
    g_string_free(reader->unclosed, true);
    g_array_unref(reader->markers);
    block_data_free(&reader->data);
}

void block_print_damage(const struct block *block)
{
    print_error("%s (line %zu) was not saved: %s", *block->name ? block->name : "an export",
                block->first_line, block->damage);
}
