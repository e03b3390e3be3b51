/* The parts of a function's name, as the tables give it:
 *
 *     mm::Bitmap<16>::alloc(unsigned long) (bitmap.cpp)
 *               ^^^^       ^^^^^^^^^^^^^^^ ^^^^^^^^^^^^
 *                   arguments              its origin: a file, then maybe ":line" and " #2"
 *
 * Without those it is the plain name, mm::Bitmap::alloc, whose tail is alloc. Functions that a
 * compiler or linker folded into one piece of code are twins, and share the name "a or b". */
#ifndef PROF_IMAGE_NAME_H
#define PROF_IMAGE_NAME_H

#include "profiler/base/arena.h"
#include "profiler/base/text.h"

#define PROF_TWIN_SEPARATOR " or "
#define PROF_UNKNOWN_TWIN "another"

/* It has none of those parts, as most names in C. */
bool prof_name_is_simple(const char *name);

struct prof_text prof_name_without_origin(struct prof_text name);

/* Takes the next piece of the plain name off a name without origin. False at the end. */
bool prof_take_plain_piece(struct prof_text *rest, struct prof_text *piece);

uint64_t prof_plain_name_hash(struct prof_text name);
/* NULL if scratch memory has run out. */
const char *prof_copy_plain_name(struct prof_arena *arena, const char *name);

/* Takes the first twin off a name; most names are one. False at the end. */
bool prof_take_twin(struct prof_text *rest, struct prof_text *twin);

struct prof_text prof_text_tail(struct prof_text name);
struct prof_text prof_name_tail(const char *name);

/* For Tab and for near names. The tail is visited only where it ends the string. */
void prof_visit_name_and_tail(const char *name, void (*visit)(void *context, const char *name),
                              void *context);

/* How well what a user typed fits a name. Later is better. */
enum prof_match {
    PROF_MATCH_NONE,
    PROF_MATCH_ENDING, /* "alloc", "Bitmap::alloc" or "Bitmap<16>::alloc"; or one twin */
    PROF_MATCH_WITHOUT_ORIGIN,
    PROF_MATCH_EXACT
};

enum prof_match prof_match_name(const char *name, struct prof_text wanted);

/* Whether `wanted` is the name as a report shortened it, with "~" or "…" for its middle. */
bool prof_match_cut_name(const char *name, struct prof_text wanted);

#endif
