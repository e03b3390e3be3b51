#include "profiler/export/escape.h"

/* flamegraph.pl would take the end of "worker 2" for a count. */
static bool could_pass_for_count(struct prof_text text)
{
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.bytes[i];
        if (byte != ' ' && byte != '.' && (byte < '0' || byte > '9'))
            return false;
    }
    return true;
}

/* The bytes of the first character, or 0 if its first byte must be written as \xNN. */
static size_t exportable_length(struct prof_text text, enum prof_syntax syntax)
{
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    if (syntax == PROF_SYNTAX_FOLDED &&
        (bytes[0] == ';' || (bytes[0] == ' ' && could_pass_for_count(text))))
        return 0;
    if (bytes[0] >= ' ' && bytes[0] < 0x7F)
        return 1;

    size_t length = prof_character_length(text);
    /* XML has no way to spell U+FFFE and U+FFFF. */
    if (length == 3 && bytes[0] == 0xEF && bytes[1] == 0xBF && bytes[2] >= 0xBE)
        return 0;
    return prof_text_columns((struct prof_text){text.bytes, length}) == 1 ? length : 0;
}

static const char *spelling_in_syntax(char byte, enum prof_syntax syntax)
{
    static const struct {
        uint8_t syntax;
        char byte;
        char spelling[7];
    } spellings[] = {
        {PROF_SYNTAX_CSV, '"', "\"\""},   {PROF_SYNTAX_JSON, '"', "\\\""},
        {PROF_SYNTAX_JSON, '\\', "\\\\"}, {PROF_SYNTAX_XML, '&', "&amp;"},
        {PROF_SYNTAX_XML, '<', "&lt;"},   {PROF_SYNTAX_XML, '>', "&gt;"},
    };
    for (size_t i = 0; i < PROF_COUNT_OF(spellings); i++) {
        if (spellings[i].byte == byte && spellings[i].syntax == syntax)
            return spellings[i].spelling;
    }
    return NULL;
}

static size_t put_characters(struct prof_sink *out, const char *bytes, size_t count,
                             enum prof_syntax syntax)
{
    size_t written = 0;
    for (size_t i = 0; i < count; i++) {
        const char *spelling = spelling_in_syntax(bytes[i], syntax);
        struct prof_text piece =
            spelling ? prof_text_of(spelling) : (struct prof_text){bytes + i, 1};
        if (out)
            prof_put_bytes(out, piece.bytes, piece.length);
        written += piece.length;
    }
    return written;
}

/* The start of the text that no format treats specially: most names, whole. */
static size_t plain_length(struct prof_text text)
{
    size_t length = 0;
    for (; length < text.length; length++) {
        char byte = text.bytes[length];
        if (byte == '\\' || byte == 0x7F || byte < '(' || (byte >= ';' && byte <= '>'))
            break;
    }
    return length;
}

size_t prof_put_escaped(struct prof_sink *out, struct prof_text text, enum prof_syntax syntax)
{
    static const char digits[] = "0123456789abcdef";
    size_t written = 0;
    while (text.length > 0) {
        size_t length = plain_length(text);
        if (length) {
            if (out)
                prof_put_bytes(out, text.bytes, length);
            written += length;
        } else if ((length = exportable_length(text, syntax)) != 0) {
            written += put_characters(out, text.bytes, length, syntax);
        } else {
            uint8_t byte = (uint8_t)text.bytes[length++];
            const char escape[] = {'\\', 'x', digits[byte >> 4], digits[byte & 15]};
            written += put_characters(out, escape, sizeof escape, syntax);
        }
        text.bytes += length;
        text.length -= length;
    }
    return written;
}

void prof_put_name(struct prof_sink *out, const char *name, enum prof_syntax syntax)
{
    prof_put_escaped(out, prof_text_of(name), syntax);
}

void prof_put_csv_field(struct prof_sink *out, const char *name)
{
    bool quoted = false;
    for (const char *at = name; *at; at++)
        quoted |= *at == ',' || *at == '"' || *at == ';' || *at == ' ';
    const char *first = name;
    while (*first == ' ')
        first++;
    bool is_formula = *first == '=' || *first == '+' || *first == '-' || *first == '@';

    prof_put_bytes(out, "\"", quoted);
    prof_put_bytes(out, "'", is_formula);
    prof_put_name(out, name, PROF_SYNTAX_CSV);
    prof_put_bytes(out, "\"", quoted);
}
