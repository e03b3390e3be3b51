#include "profiler/profile/coder.h"

bool prof_code_check(struct prof_coder *coder, bool is_sound)
{
    if (!is_sound && coder->status == PROF_OK)
        coder->status = PROF_ERROR_FORMAT;
    return coder->status == PROF_OK;
}

/* Leaves at least 32 bits to read, unless the stream ends sooner. */
PROF_INLINE void refill_bits(struct prof_coder *coder)
{
    if (coder->bit_count >= 32)
        return;
    uint32_t word = 0;
    size_t size = (size_t)(coder->end - coder->next);
    if (PROF_LIKELY(size >= sizeof word))
        __builtin_memcpy(&word, coder->next, size = sizeof word);
    else
        __builtin_memcpy(&word, coder->next, size);
    coder->bits |= (uint64_t)word << coder->bit_count;
    coder->bit_count += 8 * (uint32_t)size;
    coder->next += size;
}

PROF_INLINE void write_bits(struct prof_coder *coder, uint64_t value, uint32_t count)
{
    coder->bits |= value << coder->bit_count;
    coder->bit_count += count;
    if (coder->bit_count >= 32) {
        prof_put_bytes(coder->out, &coder->bits, 4);
        coder->bits >>= 32;
        coder->bit_count -= 32;
    }
}

PROF_INLINE uint32_t code_bits(struct prof_coder *coder, uint32_t value, uint32_t count)
{
    uint64_t mask = ((uint64_t)1 << count) - 1;
    if (coder->out) {
        write_bits(coder, value & mask, count);
        return (uint32_t)(value & mask);
    }
    refill_bits(coder);
    if (!prof_code_check(coder, coder->bit_count >= count))
        return 0;
    value = (uint32_t)(coder->bits & mask);
    coder->bits >>= count;
    coder->bit_count -= count;
    return value;
}

uint32_t prof_code_bits(struct prof_coder *coder, uint32_t value, uint32_t count)
{
    return code_bits(coder, value, count);
}

uint32_t prof_code_unary(struct prof_coder *coder, uint32_t value, uint32_t most)
{
    if (!coder->out) {
        refill_bits(coder);
        value = (uint32_t)__builtin_ctzll(coder->bits | 1U << most);
    }
    code_bits(coder, 1U << value, value + (value < most));
    return coder->status == PROF_OK ? value : 0;
}

static uint32_t significant_bits(uint64_t value)
{
    return value ? 64 - (uint32_t)__builtin_clzll(value) : 0;
}

/* The bits of a number of that `length` but its highest, which is known to be a one. */
PROF_INLINE uint64_t code_low_bits(struct prof_coder *coder, uint64_t value, uint32_t length)
{
    if (length == 0)
        return 0;
    uint32_t low_count = length > 32 ? 32 : length - 1;
    uint64_t low = code_bits(coder, (uint32_t)value, low_count);
    uint64_t high = length > 33 ? code_bits(coder, (uint32_t)(value >> 32), length - 33) : 0;
    return (uint64_t)1 << (length - 1) | high << 32 | low;
}

/* Like Elias's delta code: the length of the length in unary, the length, and the number. */
uint64_t prof_code_number(struct prof_coder *coder, uint64_t value, uint64_t most)
{
    uint32_t length = coder->out ? significant_bits(value) : 0;
    length =
        (uint32_t)code_low_bits(coder, length, prof_code_unary(coder, significant_bits(length), 7));
    if (!prof_code_check(coder, length <= 64))
        return 0;
    value = code_low_bits(coder, value, length);
    return prof_code_check(coder, value <= most) ? value : 0;
}

/* The distances 0, -1, 1, -2, ... are the numbers 0, 1, 2, 3, ... */
uint64_t prof_code_near(struct prof_coder *coder, uint64_t value, uint64_t base)
{
    uint64_t distance = value - base;
    uint64_t number = prof_code_number(coder, distance << 1 ^ -(distance >> 63), UINT64_MAX);
    return base + (number >> 1 ^ -(number & 1));
}

void prof_code_field(struct prof_coder *coder, void *field, size_t size, uint64_t most)
{
    uint64_t value = 0;
    uint64_t largest = UINT64_MAX >> (64 - 8 * size);
    __builtin_memcpy(&value, field, size);
    value = prof_code_number(coder, value, most < largest ? most : largest);
    if (!coder->out)
        __builtin_memcpy(field, &value, size);
}

void prof_code_string(struct prof_coder *coder, char *string, size_t size)
{
    size_t length = prof_code_number(coder, prof_text_of(string).length, size - 1);
    for (size_t i = 0; i < length; i++) {
        char byte = (char)prof_code_bits(coder, (uint8_t)string[i], 8);
        if (!coder->out)
            string[i] = byte;
    }
}

void *prof_code_items(struct prof_coder *coder, void *pointer_field, uint64_t count, size_t size)
{
    void *items = NULL;
    /* Each item takes a bit at least, so a short file cannot ask for much memory. */
    uint64_t bits_left = coder->bit_count + 8 * (uint64_t)(coder->end - coder->next);
    if (!prof_code_check(coder, coder->out || count <= bits_left))
        return NULL;
    if (coder->out)
        __builtin_memcpy(&items, pointer_field, sizeof items);
    else if ((items = prof_alloc(coder->arena, count, size)) != NULL)
        __builtin_memcpy(pointer_field, &items, sizeof items);
    else
        coder->status = PROF_ERROR_MEMORY;
    return items;
}

void prof_code_end(struct prof_coder *coder)
{
    if (coder->out)
        prof_put_bytes(coder->out, &coder->bits, (coder->bit_count + 7) / 8);
    else
        prof_code_check(coder, coder->next == coder->end && coder->bits == 0);
}
