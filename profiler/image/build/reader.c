/* DWARF's numbers and strings, read within bounds. */
#include "profiler/image/build/reader.h"

enum {
    PROF_LEB_BITS = 7,
    PROF_LEB_MORE = 0x80,
    PROF_LEB_SIGN = 0x40
};

void prof_reader_fail(struct prof_reader *reader)
{
    reader->at = reader->end;
    reader->failed = true;
}

struct prof_reader prof_reader_of(struct prof_bytes bytes, uint64_t offset)
{
    struct prof_reader reader = {bytes.start, bytes.start + bytes.size, false};
    prof_read_part(&reader, offset);
    return reader;
}

struct prof_reader prof_read_part(struct prof_reader *reader, uint64_t size)
{
    if (reader->failed || size > (size_t)(reader->end - reader->at)) {
        prof_reader_fail(reader);
        return *reader;
    }
    reader->at += size;
    return (struct prof_reader){reader->at - size, reader->at, false};
}

struct prof_reader prof_read_record(struct prof_reader *reader, uint8_t *offset_size)
{
    uint64_t size = prof_read_fixed(reader, 4);
    *offset_size = size == UINT32_MAX ? 8 : 4;
    if (size == UINT32_MAX)
        size = prof_read_fixed(reader, 8);
    return prof_read_part(reader, size);
}

uint64_t prof_read_fixed(struct prof_reader *reader, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)prof_read_byte(reader) << 8 * i;
    return value;
}

int64_t prof_read_fixed_signed(struct prof_reader *reader, size_t size)
{
    uint64_t sign = (uint64_t)1 << (8 * size - 1);
    return (int64_t)((prof_read_fixed(reader, size) ^ sign) - sign);
}

static uint64_t read_leb(struct prof_reader *reader, bool is_signed)
{
    uint64_t value = 0;
    for (uint32_t shift = 0; shift < 64; shift += PROF_LEB_BITS) {
        uint8_t byte = prof_read_byte(reader);
        value |= (uint64_t)(byte & ~PROF_LEB_MORE) << shift;
        if (!(byte & PROF_LEB_MORE))
            return is_signed && (byte & PROF_LEB_SIGN)
                       ? value | (UINT64_MAX << shift << PROF_LEB_BITS)
                       : value;
    }
    prof_reader_fail(reader);
    return 0;
}

uint64_t prof_read_uleb(struct prof_reader *reader)
{
    return read_leb(reader, false);
}

int64_t prof_read_sleb(struct prof_reader *reader)
{
    return (int64_t)read_leb(reader, true);
}

const char *prof_read_string(struct prof_reader *reader)
{
    const char *string = (const char *)reader->at;
    while (prof_read_byte(reader))
        continue;
    return reader->failed ? "" : string;
}
