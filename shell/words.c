/* The grammar's lowest layer: spaces, quotes, escapes and comments. */
#include "shell/words.h"

#define PROF_SPACES " \t\r\n"

bool prof_is_one_of(char byte, const char *set)
{
    while (*set && *set != byte)
        set++;
    return *set;
}

static void skip_leading_spaces(struct prof_text *text)
{
    while (text->length && prof_is_one_of(text->bytes[0], PROF_SPACES))
        *text = prof_slice(*text, 1, text->length);
}

struct prof_text prof_trimmed(struct prof_text text)
{
    skip_leading_spaces(&text);
    while (text.length && prof_is_one_of(text.bytes[text.length - 1], PROF_SPACES))
        text.length--;
    return text;
}

struct prof_text prof_without_byte_order_mark(struct prof_text text)
{
    bool marked = text.length >= 3 && prof_text_is(prof_slice(text, 0, 3), "\xEF\xBB\xBF");
    return marked ? prof_slice(text, 3, text.length) : text;
}

/* An apostrophe inside a word, as in "it's", is just a letter. */
static bool opens_quote(struct prof_text text, size_t at)
{
    if (text.bytes[at] == '\'')
        return at == 0 || prof_is_one_of(text.bytes[at - 1], PROF_SPACES "(,=;");
    return text.bytes[at] == '"';
}

/* The last byte of the piece that starts at `at`: a closing quote, or that byte itself.
 * The text's length if the quote is never closed. */
static size_t piece_end(struct prof_text text, size_t at)
{
    if (!opens_quote(text, at))
        return at;
    for (size_t end = at + 1; end < text.length; end++) {
        if (text.bytes[end] == text.bytes[at])
            return end;
        end += text.bytes[end] == '\\';
    }
    return text.length;
}

/* A "/" among the stops stands for "//". */
size_t prof_find_unquoted(struct prof_text text, const char *stops)
{
    for (size_t at = 0; at < text.length; at = piece_end(text, at) + 1) {
        bool lone_slash =
            text.bytes[at] == '/' && (at + 1 == text.length || text.bytes[at + 1] != '/');
        if (prof_is_one_of(text.bytes[at], stops) && !lone_slash)
            return at;
    }
    return text.length;
}

size_t prof_command_end(struct prof_text line)
{
    return prof_find_unquoted(line, ";#/\r\n");
}

bool prof_take_command(struct prof_text *rest, struct prof_text *command)
{
    while (rest->length) {
        size_t end = prof_command_end(*rest);
        *command = prof_trimmed(prof_slice(*rest, 0, end));
        if (end < rest->length && rest->bytes[end] != ';') {
            while (end < rest->length && !prof_is_one_of(rest->bytes[end], "\r\n"))
                end++;
        }
        *rest = prof_slice(*rest, end + (end < rest->length), rest->length);
        if (command->length)
            return true;
    }
    return false;
}

struct prof_text prof_take_word(struct prof_text *rest, const char *stops)
{
    skip_leading_spaces(rest);
    struct prof_text word = prof_slice(*rest, 0, prof_find_unquoted(*rest, stops));
    *rest = prof_slice(*rest, word.length, rest->length);
    return word;
}

bool prof_take_byte(struct prof_text *rest, char byte)
{
    skip_leading_spaces(rest);
    if (!rest->length || rest->bytes[0] != byte)
        return false;
    *rest = prof_slice(*rest, 1, rest->length);
    return true;
}

static bool is_argument_name(struct prof_text word)
{
    for (size_t at = 0; at < word.length; at++) {
        char lower = (char)(word.bytes[at] | ' ');
        if ((lower < 'a' || lower > 'z') && !prof_is_one_of(word.bytes[at], "_-0123456789"))
            return false;
    }
    return word.length > 0;
}

bool prof_take_item(struct prof_text *rest, struct prof_item *item)
{
    skip_leading_spaces(rest);
    struct prof_text after_name = *rest;
    item->name = prof_take_word(&after_name, " \t,=");
    bool found = rest->length > 0;
    if (is_argument_name(item->name) && prof_take_byte(&after_name, '='))
        *rest = after_name;
    else
        item->name.length = 0;
    item->value = prof_take_word(rest, " \t,");
    prof_take_byte(rest, ',');
    return found;
}

/* Reads the byte at `*at`, inside quotes, and steps to its last character. */
static char read_quoted_byte(struct prof_text text, size_t *at)
{
    const char *here = text.bytes + *at;
    size_t left = text.length - *at;
    if (here[0] != '\\' || left < 2)
        return here[0];
    if (prof_is_one_of(here[1], "\\\"'nt")) {
        *at += 1;
        return (char)(here[1] == 'n' ? '\n' : here[1] == 't' ? '\t' : here[1]);
    }
    if (here[1] != 'x' || left < 4)
        return here[0];
    const char number[] = {'0', 'x', here[2], here[3]};
    uint64_t value = 0;
    if (!prof_text_to_number((struct prof_text){number, sizeof number}, &value))
        return here[0];
    *at += 3;
    return (char)value;
}

/* Decodes into `size` bytes, and says whether a zero byte was among them. */
static size_t decode_quotes(struct prof_text word, char *to, size_t size, bool *has_zero)
{
    size_t length = 0;
    for (size_t start = 0, end = 0; start < word.length; start = end + 1) {
        end = piece_end(word, start);
        bool quoted = end > start;
        struct prof_text piece = prof_slice(word, start + quoted, end + !quoted);
        for (size_t at = 0; at < piece.length; at++, length++) {
            char byte = read_quoted_byte(piece, &at);
            *has_zero |= !byte;
            if (length < size)
                to[length] = byte;
        }
    }
    return length;
}

size_t prof_word_decode(struct prof_text word, char *to, size_t size)
{
    bool has_zero = false;
    size_t length = decode_quotes(word, to, size, &has_zero);
    if (size)
        to[length < size ? length : size - 1] = '\0';
    return length;
}

struct prof_text prof_word_unquoted(struct prof_text word)
{
    if (word.length >= 2 && piece_end(word, 0) == word.length - 1)
        return prof_slice(word, 1, word.length - 1);
    return word;
}

const char *prof_quote_problem(struct prof_text text)
{
    for (size_t at = 0; at < text.length; at = piece_end(text, at) + 1) {
        if (piece_end(text, at) == text.length)
            return at && text.bytes[at - 1] == '\\' ? "within a quoted sequence, quote with '...'"
                                                    : "a quote is not closed";
    }
    bool has_zero = false;
    decode_quotes(text, NULL, 0, &has_zero);
    return has_zero ? "text cannot hold a zero byte" : NULL;
}
