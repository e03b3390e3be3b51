/* Text as a pointer and a length, so that part of a command line needs no copy. */
#ifndef PROF_CORE_TEXT_H
#define PROF_CORE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct prof_text {
    const char *bytes;
    size_t length;
};

/* The two arguments of "%.*s". */
#define PROF_TEXT_ARGS(text) (int)(text).length, (text).bytes

struct prof_text prof_text_of(const char *string);
bool prof_same_letter(char left, char right); /* in either case */
bool prof_text_is(struct prof_text text, const char *string);
bool prof_text_is_any_case(struct prof_text text, const char *string);
bool prof_string_equal(const char *left, const char *right);
uint64_t prof_string_hash(const char *string);

/* Copies as many whole characters as fit, and ends the copy with a zero. */
void prof_string_copy(char *to, size_t size, const char *from);

/* The bytes of the valid UTF-8 character that starts `text`: 1 to 4, or 0 if it is not one. */
size_t prof_character_length(struct prof_text text);

/* Decimal, or hexadecimal after 0x. False if it is anything else, or too large. */
bool prof_text_to_number(struct prof_text text, uint64_t *number);

/* The few known names nearest to a mistyped one. Set `wanted`, zero the rest, offer each name. */
struct prof_nearest {
    struct prof_text wanted;
    uint32_t count;
    const char *names[3]; /* nearest first */
    uint32_t distances[3];
};

void prof_nearest_offer(struct prof_nearest *nearest, const char *name);

/* Prints " Did you mean a, b or c?", or nothing if no name came near. */
void prof_nearest_print(const struct prof_nearest *nearest);

#endif
