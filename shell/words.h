/* Cuts a line into commands, and a command into its name and arguments. Nothing is copied:
 * every result is a slice of the text given. */
#ifndef PROF_SHELL_WORDS_H
#define PROF_SHELL_WORDS_H

#include "shell/command.h"

/* `name=value`, or a value alone. The value is empty between two commas. */
struct prof_item {
    struct prof_text name, value;
};

PROF_INLINE struct prof_text prof_slice(struct prof_text text, size_t start, size_t end)
{
    return (struct prof_text){text.bytes + start, end - start};
}

bool prof_is_one_of(char byte, const char *set);
struct prof_text prof_trimmed(struct prof_text text);
struct prof_text prof_without_byte_order_mark(struct prof_text text);

/* The last byte of the piece that starts at `at`: a closing quote, or that byte itself.
 * The text's length if the quote is never closed. */
size_t prof_piece_end(struct prof_text text, size_t at);

/* The offset of the first byte of `stops` outside quotes, or the text's length. */
size_t prof_find_unquoted(struct prof_text text, const char *stops);

/* The offset of what ends the first command: a semicolon, a comment or the end of the line. */
size_t prof_command_end(struct prof_text line);

/* Each takes the next thing off the front of `*rest`. */
bool prof_take_command(struct prof_text *rest, struct prof_text *command);
struct prof_text prof_take_word(struct prof_text *rest, const char *stops);
bool prof_take_byte(struct prof_text *rest, char byte);
bool prof_take_item(struct prof_text *rest, struct prof_item *item);

/* What is wrong with the text's quotes, or NULL. */
const char *prof_quote_problem(struct prof_text text);

#endif
