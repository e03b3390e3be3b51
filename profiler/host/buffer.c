/* Growing bytes and lists of words. */
#include "profiler/host/buffer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profiler/host/status.h"

void *resize_array(void *array, size_t count, size_t item_size)
{
    array = reallocarray(array, count ? count : 1, item_size);
    if (!array)
        fail(STATUS_FAILURE, "out of memory");
    return array;
}

static char *format_list(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        fail(STATUS_FAILURE, "out of memory");
    return text;
}

char *format_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t count)
{
    if (!buffer->bytes || buffer->capacity - buffer->length <= count) {
        buffer->capacity = 2 * (buffer->length + count + 1);
        buffer->bytes = resize_array(buffer->bytes, buffer->capacity, 1);
    }
    if (count)
        memcpy(buffer->bytes + buffer->length, bytes, count);
    buffer->length += count;
    buffer->bytes[buffer->length] = '\0';
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    buffer_add(buffer, text, strlen(text));
    free(text);
}

void buffer_drop_front(struct buffer *buffer, size_t count)
{
    if (!count)
        return;
    buffer->length -= count;
    memmove(buffer->bytes, buffer->bytes + count, buffer->length + 1);
}

void buffer_clear(struct buffer *buffer)
{
    buffer->length = 0;
    buffer_add(buffer, "", 0);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

bool buffer_read_file(struct buffer *buffer, const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    char chunk[BUFSIZ];
    size_t count;
    do {
        count = fread(chunk, 1, sizeof chunk, file);
        buffer_add(buffer, chunk, count);
    } while (count == sizeof chunk);
    int error = ferror(file) ? errno : 0;
    fclose(file);
    errno = error;
    return error == 0;
}

bool buffer_take_line(struct buffer *buffer, struct buffer *line, bool *after_return)
{
    if (*after_return && buffer->length) {
        buffer_drop_front(buffer, buffer->bytes[0] == '\n');
        *after_return = false;
    }
    for (size_t end = 0; end < buffer->length; end++) {
        if (buffer->bytes[end] != '\r' && buffer->bytes[end] != '\n')
            continue;
        *after_return = buffer->bytes[end] == '\r';
        buffer_clear(line);
        buffer_add(line, buffer->bytes, end);
        buffer_drop_front(buffer, end + 1);
        return true;
    }
    return false;
}

static void words_adopt(struct words *words, char *word)
{
    words->items = resize_array(words->items, words->count + 2, sizeof *words->items);
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

void words_add(struct words *words, const char *word)
{
    words_adopt(words, format_text("%s", word));
}

void words_format(struct words *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    words_adopt(words, format_list(format, arguments));
    va_end(arguments);
}

void words_add_all(struct words *words, const struct words *more)
{
    for (size_t i = 0; i < more->count; i++)
        words_add(words, more->items[i]);
}

void words_free(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}

void words_add_list(struct words *words, const char *const *list)
{
    for (; *list; list++)
        words_add(words, *list);
}
