/* The escapes inside quotes, with which an argument can hold any byte but zero. */
#include "shell/words.h"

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

size_t prof_word_decode(struct prof_text word, char *to, size_t size)
{
    size_t length = 0;
    for (size_t start = 0, end = 0; start < word.length; start = end + 1) {
        end = prof_piece_end(word, start);
        bool quoted = end > start;
        struct prof_text piece = prof_slice(word, start + quoted, end + !quoted);
        for (size_t at = 0; at < piece.length; at++, length++) {
            char byte = read_quoted_byte(piece, &at);
            if (length < size)
                to[length] = byte;
        }
    }
    if (size)
        to[length < size ? length : size - 1] = '\0';
    return length;
}

const char *prof_quote_problem(struct prof_text text)
{
    for (size_t start = 0, end = 0; start < text.length; start = end + 1) {
        end = prof_piece_end(text, start);
        if (end == text.length)
            return start && text.bytes[start - 1] == '\\'
                       ? "within a quoted sequence, quote with '...'"
                       : "a quote is not closed";
        for (size_t at = start + 1; at < end; at++) {
            if (!read_quoted_byte(prof_slice(text, 0, end), &at))
                return "text cannot hold a zero byte";
        }
    }
    return NULL;
}
