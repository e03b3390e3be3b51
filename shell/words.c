/* Splits text at spaces, quotes and comments. */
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
    bool marked = prof_text_starts_with(text, "\xEF\xBB\xBF");
    return marked ? prof_slice(text, 3, text.length) : text;
}

/* An apostrophe inside a word, as in "it's", is just a letter. */
static bool opens_quote(struct prof_text text, size_t at)
{
    if (text.bytes[at] == '\'')
        return at == 0 || prof_is_one_of(text.bytes[at - 1], PROF_SPACES "(,=;");
    return text.bytes[at] == '"';
}

size_t prof_piece_end(struct prof_text text, size_t at)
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
    for (size_t at = 0; at < text.length; at = prof_piece_end(text, at) + 1) {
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

struct prof_text prof_word_unquoted(struct prof_text word)
{
    if (word.length >= 2 && prof_piece_end(word, 0) == word.length - 1)
        return prof_slice(word, 1, word.length - 1);
    return word;
}
