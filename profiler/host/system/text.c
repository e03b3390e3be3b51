/* Byte-order marks, UTF-16 and line ends. */
#include "profiler/host/system/text.h"

static const struct {
    const char *bytes, *encoding;
} marks[] = {{"\xEF\xBB\xBF", NULL}, {"\xFF\xFE", "UTF-16LE"}, {"\xFE\xFF", "UTF-16BE"}};

/* Returns false while the bytes so far could still become a mark. */
static bool take_mark(struct text_decoder *decoder, GString *input)
{
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        if (g_str_has_prefix(input->str, marks[i].bytes)) {
            g_string_erase(input, 0, (gssize)strlen(marks[i].bytes));
            decoder->encoding = marks[i].encoding;
            break;
        }
        if (strncmp(input->str, marks[i].bytes, input->len) == 0)
            return false;
    }
    return true;
}

/* A CR ends its line at once, since a pipe may send no more. CR CR LF, which a recorded terminal
 * gives, is one line end too. */
static void append_lines(struct text_decoder *decoder, const char *bytes, size_t count,
                         GString *text)
{
    for (const char *at = bytes; at < bytes + count; at++) {
        for (; decoder->returns > 1 && *at != '\r' && *at != '\n'; decoder->returns--)
            g_string_append_c(text, '\n');
        if (!decoder->returns || (*at != '\r' && *at != '\n'))
            g_string_append_c(text, *at == '\r' ? '\n' : *at);
        decoder->returns = *at == '\r' ? decoder->returns + 1 : 0;
    }
}

bool text_decode(struct text_decoder *decoder, const char *bytes, size_t count, GString *text)
{
    g_autoptr(GString) input = g_string_new_len(decoder->partial, (gssize)decoder->partial_length);
    g_string_append_len(input, bytes, (gssize)count);
    decoder->has_started = decoder->has_started || take_mark(decoder, input) || !count;
    size_t used = decoder->has_started ? input->len : 0, length = used;
    g_autofree char *converted = NULL;
    if (decoder->encoding && !(converted = g_convert(input->str, (gssize)input->len, "UTF-8",
                                                     decoder->encoding, &used, &length, NULL)))
        return false;
    append_lines(decoder, converted ? converted : input->str, length, text);
    decoder->partial_length = MIN(input->len - used, sizeof decoder->partial);
    memcpy(decoder->partial, input->str + used, decoder->partial_length);
    return true;
}

GString *text_from_bytes(const GString *bytes)
{
    struct text_decoder decoder = {0};
    g_autoptr(GString) text = g_string_new("");
    bool is_text =
        text_decode(&decoder, bytes->str, bytes->len, text) && text_decode(&decoder, "", 0, text);
    return is_text ? g_steal_pointer(&text) : NULL;
}

bool text_read(struct text_decoder *decoder, int input, const char *name, GString *text)
{
    char chunk[BUFSIZ];
    ssize_t count = read(input, chunk, sizeof chunk);
    if (count < 0 && errno != EAGAIN)
        fail(STATUS_FAILURE, "cannot read %s: %s", name, strerror(errno));
    if (count >= 0 && !text_decode(decoder, chunk, (size_t)count, text))
        fail(STATUS_FAILURE, "cannot read %s: " TEXT_DAMAGED, name);
    return count != 0;
}
