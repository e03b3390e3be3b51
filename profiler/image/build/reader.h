/* Reads DWARF's numbers and strings from untrusted bytes. Reading past the end sets `failed`,
 * gives zeros and leaves nothing to read, so a caller may check once, when it is done. */
#ifndef PROF_IMAGE_BUILD_READER_H
#define PROF_IMAGE_BUILD_READER_H

#include "profiler/base/compiler.h"
#include "profiler/image/elf.h"

struct prof_reader {
    const uint8_t *at, *end;
    bool failed;
};

/* A failed reader if `offset` is past the end. */
struct prof_reader prof_reader_of(struct prof_bytes bytes, uint64_t offset);

void prof_reader_fail(struct prof_reader *reader);

/* Skips `size` bytes, and returns a reader of them alone. */
struct prof_reader prof_read_part(struct prof_reader *reader, uint64_t size);

/* The same, after DWARF's length field. `offset_size` becomes 4, or 8 in the 64-bit format. */
struct prof_reader prof_read_record(struct prof_reader *reader, uint8_t *offset_size);

/* Little-endian, of up to 8 bytes. */
uint64_t prof_read_fixed(struct prof_reader *reader, size_t size);
int64_t prof_read_fixed_signed(struct prof_reader *reader, size_t size);

uint64_t prof_read_uleb(struct prof_reader *reader);
int64_t prof_read_sleb(struct prof_reader *reader);
const char *prof_read_string(struct prof_reader *reader);

PROF_INLINE bool prof_reader_has_more(const struct prof_reader *reader)
{
    return reader->at < reader->end;
}

PROF_INLINE uint8_t prof_read_byte(struct prof_reader *reader)
{
    if (PROF_LIKELY(reader->at < reader->end))
        return *reader->at++;
    reader->failed = true;
    return 0;
}

#endif
