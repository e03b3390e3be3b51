/* Bytes and lists of words that grow. Both start zeroed; running out of memory ends the program. */
#ifndef HOST_BUFFER_H
#define HOST_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

#include "profiler/host/message.h"

/* `bytes` is followed by a zero byte once anything, even nothing, has been added. */
struct buffer {
    char *bytes;
    size_t length, capacity;
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t count);
PRINTF_LIKE(2) void buffer_format(struct buffer *buffer, const char *format, ...);
void buffer_drop_front(struct buffer *buffer, size_t count);
void buffer_clear(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

/* Adds a whole file. On failure errno tells why. */
bool buffer_read_file(struct buffer *buffer, const char *path);

/* Moves the first line, which ends in CR, LF or CRLF, without its end to `line`.
 * `after_return` carries a CRLF that is split between two calls. */
bool buffer_take_line(struct buffer *buffer, struct buffer *line, bool *after_return);

/* A program's arguments. `items` ends with NULL, and the list owns them. */
struct words {
    char **items;
    size_t count;
};

void words_add(struct words *words, const char *word);
PRINTF_LIKE(2) void words_format(struct words *words, const char *format, ...);
void words_add_all(struct words *words, const struct words *more);
void words_add_list(struct words *words, const char *const *list);
void words_free(struct words *words);

#define WORDS_ADD(words, ...) words_add_list(words, (const char *const[]){__VA_ARGS__, NULL})

void *resize_array(void *array, size_t count, size_t item_size);

/* The caller frees the result. */
PRINTF_LIKE(1) char *format_text(const char *format, ...);

bool starts_with(const char *text, const char *prefix);

#endif
