/* Text as a pointer and a length, so that part of a command line needs no copy. */
#ifndef PROF_BASE_TEXT_H
#define PROF_BASE_TEXT_H

#include "profiler/include/tickprof.h"

/* The two arguments of "%.*s". */
#define PROF_TEXT_ARGS(text) (int)(text).length, (text).bytes

struct prof_text prof_text_of(const char *string);
bool prof_same_letter(char left, char right); /* in either case */
bool prof_text_is(struct prof_text text, const char *string);
bool prof_text_is_any_case(struct prof_text text, const char *string);
bool prof_text_starts_with(struct prof_text text, const char *prefix);
bool prof_string_equal(const char *left, const char *right);

/* FNV-1a. The first goes on from `hash`. */
#define PROF_HASH_START 0xCBF29CE484222325U
uint64_t prof_hash_text(uint64_t hash, struct prof_text text);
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
    bool starts_line;             /* for names that are long, or follow a long message */
    const struct prof_sink *sink; /* optional: the search ends once it is cancelled */
    uint32_t count;
    const char *names[3]; /* nearest first */
    uint32_t distances[3];
};

/* It is a prof_name_visitor, whose context is a struct prof_nearest. */
void prof_nearest_offer(void *context, const char *name);

#endif
