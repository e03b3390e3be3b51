/* Byte-order marks, UTF-16 and escape sequences. */
#include "profiler/host/encoding.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "profiler/host/status.h"

static const struct {
    const char *bytes, *encoding;
} marks[] = {{"\xEF\xBB\xBF", NULL}, {"\xFF\xFE", "UTF-16LE"}, {"\xFE\xFF", "UTF-16BE"}};

/* Returns false while the bytes so far could still become a mark. */
static bool read_mark(struct decoder *decoder)
{
    struct buffer *waiting = &decoder->waiting;
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        size_t length = strlen(marks[i].bytes);
        if (waiting->length < length && !memcmp(waiting->bytes, marks[i].bytes, waiting->length))
            return false;
        if (!starts_with(waiting->bytes, marks[i].bytes))
            continue;
        buffer_drop_front(waiting, length);
        if (marks[i].encoding) {
            decoder->is_utf16 = true;
            decoder->converter = iconv_open("UTF-8", marks[i].encoding);
            if ((intptr_t)decoder->converter == -1)
                fail(STATUS_FAILURE, "this system cannot read UTF-16; save the file as UTF-8");
        }
        break;
    }
    return true;
}

static void convert_utf16(struct decoder *decoder, struct buffer *text)
{
    char *input = decoder->waiting.bytes;
    size_t left = decoder->waiting.length;
    for (bool is_cut = false; left >= sizeof(uint16_t) && !is_cut;) {
        char chunk[BUFSIZ], *output = chunk;
        size_t room = sizeof chunk;
        bool stopped = iconv(decoder->converter, &input, &left, &output, &room) == (size_t)-1;
        is_cut = stopped && errno == EINVAL;
        if (stopped && errno == EILSEQ) {
            input += sizeof(uint16_t);
            left -= sizeof(uint16_t);
        }
        buffer_add(text, chunk, sizeof chunk - room);
    }
    buffer_drop_front(&decoder->waiting, decoder->waiting.length - left);
}

void decoder_feed(struct decoder *decoder, const char *bytes, size_t count, struct buffer *text)
{
    buffer_add(&decoder->waiting, bytes, count);
    if (!decoder->has_started && !read_mark(decoder))
        return;
    decoder->has_started = true;
    if (decoder->is_utf16) {
        convert_utf16(decoder, text);
    } else {
        buffer_add(text, decoder->waiting.bytes, decoder->waiting.length);
        buffer_clear(&decoder->waiting);
    }
}

void decoder_finish(struct decoder *decoder, struct buffer *text)
{
    if (decoder->is_utf16)
        iconv_close(decoder->converter);
    else
        buffer_add(text, decoder->waiting.bytes, decoder->waiting.length);
    buffer_free(&decoder->waiting);
    *decoder = (struct decoder){0};
}

bool escape_step(enum escape_state *state, char byte)
{
    if (byte == '\033') {
        *state = ESCAPE_STARTED;
        return true;
    }
    if (byte == '\r' || byte == '\n')
        *state = ESCAPE_NONE; /* a cut sequence must not swallow the next line */
    switch (*state) {
    case ESCAPE_NONE:
        return false;
    case ESCAPE_STARTED:
        if (byte == '[')
            *state = ESCAPE_CONTROL;
        else if (byte == ']')
            *state = ESCAPE_TITLE;
        else if (byte < ' ' || byte > '/')
            *state = ESCAPE_NONE;
        break;
    case ESCAPE_CONTROL:
        if (byte < ' ' || byte > '?')
            *state = ESCAPE_NONE;
        break;
    case ESCAPE_TITLE:
        if (byte == '\a')
            *state = ESCAPE_NONE;
        break;
    }
    return true;
}

void strip_escapes(const struct buffer *text, struct buffer *plain)
{
    enum escape_state state = ESCAPE_NONE;
    buffer_clear(plain);
    for (size_t i = 0; i < text->length; i++)
        if (!escape_step(&state, text->bytes[i]))
            buffer_add(plain, &text->bytes[i], 1);
}

void decode_whole(const struct buffer *bytes, struct buffer *text)
{
    struct decoder decoder = {0};
    buffer_clear(text);
    decoder_feed(&decoder, bytes->bytes, bytes->length, text);
    decoder_finish(&decoder, text);
}
