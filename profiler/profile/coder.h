/* A stream of bits that is either written or read by the same calls, so that one description of
 * a format serves both ways. Each call takes the value to write, and returns the value that was
 * written or read. After a failure, reading gives zeroes. */
#ifndef PROF_PROFILE_CODER_H
#define PROF_PROFILE_CODER_H

#include "profiler/base/arena.h"
#include "profiler/base/sink.h"

struct prof_coder {
    struct prof_arena *arena;
    struct prof_sink *out;     /* for writing; NULL for reading */
    const uint8_t *next, *end; /* for reading */
    uint64_t bits;             /* not yet written or not yet used, the first in the lowest */
    uint32_t bit_count;
    uint32_t version;        /* of the format */
    enum prof_status status; /* PROF_ERROR_FORMAT or PROF_ERROR_MEMORY after a failure */
};

/* Fails the stream unless `is_sound`. Returns whether the stream is still good. */
bool prof_code_check(struct prof_coder *coder, bool is_sound);

/* Exactly `count` bits, up to 32. */
uint32_t prof_code_bits(struct prof_coder *coder, uint32_t value, uint32_t count);

/* `value` zeroes, and then a one unless that is `most`, which is at most 31. */
uint32_t prof_code_unary(struct prof_coder *coder, uint32_t value, uint32_t most);

/* A number in about as many bits as it has. One above `most` is a failure. */
uint64_t prof_code_number(struct prof_coder *coder, uint64_t value, uint64_t most);

/* A number by its distance from `base`. */
uint64_t prof_code_near(struct prof_coder *coder, uint64_t value, uint64_t base);

/* A string that fits `size` bytes with its zero. */
void prof_code_string(struct prof_coder *coder, char *string, size_t size);
#define PROF_CODE_STRING(coder, string) prof_code_string((coder), (string), sizeof(string))

/* Returns the pointer at `pointer_field`, to `count` items that the caller codes next. Reading
 * first points it to zeroed memory for them. NULL after a failure. */
void *prof_code_items(struct prof_coder *coder, void *pointer_field, uint64_t count, size_t size);
#define PROF_CODE_ARRAY(coder, pointer, count)                                                     \
    prof_code_items((coder), (void *)&(pointer), (count), sizeof *(pointer))

/* Writes the last bits, or checks that all have been read. */
void prof_code_end(struct prof_coder *coder);

/* Writes a field, or reads into it. Writing leaves the value untouched, so it may be constant. */
#define PROF_CODE_AT_MOST(coder, field, most)                                                      \
    prof_code_field((coder), &(field), sizeof(field), (most))
#define PROF_CODE(coder, field) PROF_CODE_AT_MOST(coder, field, UINT64_MAX)
void prof_code_field(struct prof_coder *coder, void *field, size_t size, uint64_t most);

#endif
